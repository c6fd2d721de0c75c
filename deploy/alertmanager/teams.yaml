# alertmanager.yaml for several teams, with PagerDuty and Slack. It goes with these chart values:
#   config: {ownerLabels: [team]}
#   alerts: {labels: {team: platform}}
global:
  slack_api_url: https://hooks.slack.com/services/REPLACE/ME

templates: [podstall.tmpl]

route:
  receiver: platform-chat
  routes:
    - matchers: ['alertname =~ "Podstall.+"']
      # A group is one root or one shared cause, and so one incident on the pager. incident_owner
      # comes with ownerLabels. Put your keepLabels in place of cluster, here and below.
      group_by: [cluster, root_kind, root_namespace, root, incident_owner, holder, source]
      # The first alert already names all that its root holds, so there is little to wait for.
      group_wait: 10s
      group_interval: 1m
      repeat_interval: 12h
      routes:
        - matchers: ['team = "payments"']
          receiver: payments-chat
          routes: [{matchers: ['severity = "critical"'], receiver: payments-pager}]
        - matchers: ['team = "search"']
          receiver: search-chat
          routes: [{matchers: ['severity = "critical"'], receiver: search-pager}]
        # The platform team gets what has no owner, or one that is not listed above.
        - matchers: ['severity = "critical"']
          receiver: platform-pager

inhibit_rules:
  # An incident that pages sends no warnings.
  - source_matchers: ['alertname =~ "Podstall.+"', 'severity = "critical"', 'root != ""']
    target_matchers: ['alertname =~ "Podstall.+"', 'severity = "warning"']
    equal: [cluster, root_kind, root_namespace, root, incident_owner]
  # Nor does a workload that pages, whichever root it had when its warning began.
  - source_matchers: ['alertname =~ "Podstall.+"', 'severity = "critical"', 'workload != ""']
    target_matchers: ['alertname =~ "Podstall.+"', 'severity = "warning"']
    equal: [cluster, namespace, exported_namespace, workload_kind, workload]

receivers:
  - name: platform-pager
    pagerduty_configs:
      - &pagerduty
        routing_key: KEY-OF-PLATFORM
        severity: critical
        description: '{{ template "podstall.pagerduty.description" . }}'
        details:
          firing: '{{ template "podstall.pagerduty.firing" . }}'
          resolved: '{{ template "podstall.pagerduty.resolved" . }}'
        links: [{href: '{{ template "podstall.runbook" . }}', text: Runbook}]
  - name: platform-chat
    slack_configs:
      - &slack
        channel: '#platform'
        send_resolved: true
        title: '{{ template "podstall.slack.title" . }}'
        fallback: '{{ template "podstall.slack.title" . }}'
        title_link: '{{ template "podstall.runbook" . }}'
        text: '{{ template "podstall.slack.text" . }}'
        # Leaves * and _ in the text as they are, so that a command can be copied.
        mrkdwn_in: [pretext]
  - name: payments-pager
    pagerduty_configs: [{<<: *pagerduty, routing_key: KEY-OF-PAYMENTS}]
  - name: payments-chat
    slack_configs: [{<<: *slack, channel: '#payments'}]
  - name: search-pager
    pagerduty_configs: [{<<: *pagerduty, routing_key: KEY-OF-SEARCH}]
  - name: search-chat
    slack_configs: [{<<: *slack, channel: '#search'}]
