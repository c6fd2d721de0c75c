{{- if .Values.webhook.enabled }}
{{- if eq (int .Values.webhook.port) (int .Values.metrics.port) }}
  {{- fail "webhook.port and metrics.port are the same: change one" }}
{{- end }}
{{- $name := print (include "podstall.fullname" .) "-webhook" }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $secret := include "podstall.webhook.secretName" . }}
{{- $certManager := .Values.webhook.certManager }}
{{- if and .Values.webhook.existingSecret $certManager.enabled }}
  {{- fail "webhook.existingSecret and webhook.certManager.enabled both give the certificate: keep one" }}
{{- else if and .Values.webhook.caBundle (not .Values.webhook.existingSecret) }}
  {{- fail "webhook.caBundle is the CA of webhook.existingSecret: set that too" }}
{{- end }}
{{- $caBundle := "" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "podstall.webhook.metadata" (list . $name) | nindent 2 }}
spec:
  selector:
    {{- include "podstall.selectorLabels" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
{{- /* podstall writes the data. With none here, an upgrade or a sync leaves its decisions alone. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podstall.webhook.metadata" (list . (include "podstall.webhook.recordName" .)) | nindent 2 }}
{{- if $certManager.enabled }}
{{- if not $certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "podstall.webhook.metadata" (list . $name) | nindent 2 }}
spec:
  selfSigned: {}
---
{{- /* A lasting CA, so that a renewal does not change what the API server must trust. */}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "podstall.webhook.metadata" (list . (print $name "-ca")) | nindent 2 }}
spec:
  isCA: true
  commonName: podstall-webhook-ca
  duration: 87600h
  secretName: {{ $name }}-ca
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {kind: Issuer, name: {{ $name }}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "podstall.webhook.metadata" (list . (print $name "-ca")) | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "podstall.webhook.metadata" (list . $name) | nindent 2 }}
spec:
  secretName: {{ $secret }}
  dnsNames: [{{ $host }}]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef:
    {{- toYaml ($certManager.issuerRef | default (dict "kind" "Issuer" "name" (print $name "-ca"))) | nindent 4 }}
{{- else if .Values.webhook.existingSecret }}
{{- $caBundle = include "podstall.webhook.existingCa" . }}
{{- else }}
{{- /* Reused on an upgrade: with a new CA, the API server would distrust the running replicas. */}}
{{- $pair := (lookup "v1" "Secret" .Release.Namespace $secret).data | default dict }}
{{- if not (and (get $pair "ca.crt") (get $pair "tls.crt") (get $pair "tls.key")) }}
  {{- $ca := genCA "podstall-webhook-ca" 3650 }}
  {{- $leaf := genSignedCert "podstall-webhook" nil (list $host) 3650 $ca }}
  {{- $pair = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) }}
{{- end }}
{{- $caBundle = get $pair "ca.crt" }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "podstall.webhook.metadata" (list . $secret) | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $pair | nindent 2 }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "podstall.globalName" . }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
  {{- if $certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: init-requests.podstall.io
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}, path: /mutate, port: 443}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
        scope: Namespaced
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- /*
    Called again if a later webhook changes the Pod. Only a webhook that was called is called again,
    so a matchCondition for Pods with init containers would miss the injected ones.
    */}}
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ list "kube-system" .Release.Namespace | uniq | toJson }}
        {{- with .Values.config.namespaces.watch }}
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
        {{- end }}
        {{- with .Values.webhook.namespaceExpressions }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
