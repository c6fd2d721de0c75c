# A tag vX.Y.Z publishes the image, the chart, the .deb packages and the krew plugin of that version.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.names.outputs.version }}
      registry: ${{ steps.names.outputs.registry }}
    steps:
      - uses: actions/checkout@v5
      - id: names
        name: Check that the tag is the project's version
        run: |
          version=${GITHUB_REF_NAME#v}
          if ! grep -qF "project(podstall VERSION $version " CMakeLists.txt; then
            echo "::error::Set version $version in CMakeLists.txt, run hack/generate, and tag again"
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"
          echo "registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_OUTPUT"

  test:
    needs: version
    uses: ./.github/workflows/test.yaml

  build:
    needs: [version, test]
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ needs.version.outputs.registry }}/podstall:${{ needs.version.outputs.version }}-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v5
      - name: Build the image
        run: |
          docker build --target build --tag podstall-build .
          docker build --tag "$IMAGE" --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm --read-only "$IMAGE" --version
      - name: Pack the same program as a .deb and for krew
        run: |
          docker run --rm --volume "$PWD/dist:/dist" podstall-build sh -ec '
            apt-get install -y --no-install-recommends dpkg-dev file
            cpack --config build/CPackConfig.cmake
            cp build/*.deb /dist
            packaging/krew/archive /image /dist'
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.architecture }}
          path: dist/*
      - name: Push the image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$IMAGE"

  publish:
    needs: [version, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      REGISTRY: ${{ needs.version.outputs.registry }}
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          path: dist
          pattern: packages-*
          merge-multiple: true
      - name: Join the architectures under one tag
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$REGISTRY/podstall:$VERSION" "$REGISTRY/podstall:$VERSION"-{amd64,arm64}
      - name: Push the chart
        run: |
          # A fork's chart installs the fork's image.
          sed -i "s|repository: ghcr.io/podstall/|repository: $REGISTRY/|" charts/podstall/values.yaml
          helm package charts/podstall --destination dist
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push "dist/podstall-$VERSION.tgz" "oci://$REGISTRY/charts"
      - name: Make the GitHub release
        run: |
          packaging/krew/manifest dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_REF_NAME"
          (cd dist && sha256sum -- *.deb *.tar.gz *.tgz >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
