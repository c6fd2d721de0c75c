# Generated from values.yaml by hack/generate, for templates/_values.tpl. Do not edit.
values:
- path: [commonLabels]
  default: {}
- path: [openshift]
  default: false
- path: [keepLabels]
  default: []
- path: [config, limits, learn]
  default: true
- path: [config, ownerLabels]
  default: []
- path: [config, evidence, claims]
  default: true
- path: [config, evidence, roots]
  default: true
- path: [config, evidence, storageClasses]
  default: true
- path: [config, evidence, configMaps]
  default: false
- path: [config, initRequests, raise]
  default: true
- path: [webhook, existingSecret]
  default: ''
- path: [webhook, caBundle]
  default: ''
- path: [ui]
  default: {}
- path: [ui, enabled]
  default: false
- path: [ui, port]
  default: 8081
- path: [ui, service]
  default: {}
- path: [ui, service, enabled]
  default: false
- path: [ui, tokenSecret]
  default: ''
- path: [ui, auth]
  default: ''
- path: [ui, allowedHosts]
  default: []
- path: [history]
  default: {}
- path: [history, enabled]
  default: false
- path: [history, maxAge]
  default: 30d
- path: [history, maxSize]
  default: 16Mi
- path: [history, persistence]
  default: {}
- path: [history, persistence, enabled]
  default: true
- path: [history, persistence, storageClass]
  default: ''
- path: [history, persistence, size]
  default: 1Gi
- path: [admissionPolicy, toleratedAnnotations]
  default: []
- path: [admissionPolicy, toleratedLabels]
  default: []
- path: [networkPolicy, uiFrom]
  default: []
