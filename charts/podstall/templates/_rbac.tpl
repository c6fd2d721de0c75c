{{/* Every right of podstall's account, by where it applies. Each follows a feature. */}}

{{/* In every watched namespace. */}}
{{- define "podstall.rules.watched" -}}
{{- $config := include "podstall.config" . | fromYaml -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch{{ if $config.outputs.annotations }}, patch{{ end }}]
{{- if $config.evidence.logs }}
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}
{{- if $config.evidence.events }}
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch]
{{- end }}
{{- if $config.outputs.events }}
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}
{{- if $config.evidence.owners }}
- apiGroups: [apps]
  resources: [daemonsets, replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch]
{{- end }}
{{- if $config.evidence.claims }}
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list, watch]
{{- end }}
{{- if $config.evidence.roots }}
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
{{- end }}
{{- if $config.evidence.configMaps }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- end }}
{{- include "podstall.rules.custom" (list . $config "Namespaced") }}
{{- if .Values.webhook.enabled }}
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list, watch]
{{- else if .Values.ui.enabled }}
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list]
{{- end }}
{{- if .Values.ui.enabled }}
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [get, list]
{{- end }}
{{- if include "podstall.webhook.evicts" . }}
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [apps]
  resources: [daemonsets, replicasets, statefulsets]
  verbs: [get]
{{- end }}
{{- end }}

{{/* On cluster-scoped objects. Must come to nothing in the confined mode. */}}
{{- define "podstall.rules.cluster" -}}
{{- $config := include "podstall.config" . | fromYaml -}}
{{- include "podstall.rules.custom" (list . $config "Cluster") }}
{{- if $config.evidence.nodes }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end }}
{{- if $config.evidence.namespaces }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- if and $config.evidence.claims (dig "persistentVolumes" true $config.evidence) }}
- apiGroups: [""]
  resources: [persistentvolumes]
  verbs: [list, watch]
{{- end }}
{{- if and $config.evidence.roots $config.evidence.storageClasses }}
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{/* On the custom resources of one scope. Takes (list ROOT CONFIG SCOPE). */}}
{{- define "podstall.rules.custom" -}}
{{- range (include "podstall.customRows" (initial .) | fromYaml).rows }}
{{- if eq .scope (last $) }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ quote .plural }}]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- end }}

{{/* In podstall's own namespace. RBAC cannot limit create to a name. */}}
{{- define "podstall.rules.own" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "podstall.fullname" . }}]
  verbs: [get, update]
{{- if .Values.webhook.enabled }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ include "podstall.webhook.recordName" . }}]
  verbs: [get, list, watch, patch]
{{- end }}
{{- end }}

{{/* A role and its binding. Takes root, name, rules, and a namespace unless it is a ClusterRole. */}}
{{- define "podstall.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "podstall.grant.metadata" . | nindent 2 }}
rules:
  {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "podstall.grant.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "podstall.serviceAccountName" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- define "podstall.grant.metadata" -}}
name: {{ .name }}
{{- with .namespace }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "podstall.labels" .root | nindent 2 }}
{{- end }}
