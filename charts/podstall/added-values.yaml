# Generated from values.yaml by hack/generate, for templates/_values.tpl. Do not edit.
values:
- path: [config, evidence, claims]
  default: true
- path: [config, evidence, roots]
  default: true
- path: [config, evidence, configMaps]
  default: false
