# Routes podstall's alerts: critical ones page, and the rest go to a chat or a ticket queue.
# Copy the inner route and the inhibit rules into your own configuration. teams.yaml routes by owner.
route:
  receiver: warnings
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
        - matchers: ['severity = "critical"']
          receiver: pager

inhibit_rules:
  # An incident that pages sends no warnings.
  - source_matchers: ['alertname =~ "Podstall.+"', 'severity = "critical"', 'root != ""']
    target_matchers: ['alertname =~ "Podstall.+"', 'severity = "warning"']
    equal: [cluster, root_kind, root_namespace, root, incident_owner]
  # Nor does a workload that pages, whichever root it had when its warning began.
  - source_matchers: ['alertname =~ "Podstall.+"', 'severity = "critical"', 'workload != ""']
    target_matchers: ['alertname =~ "Podstall.+"', 'severity = "warning"']
    equal: [cluster, namespace, exported_namespace, workload_kind, workload]

# Replace these with your own, such as pagerduty_configs and slack_configs.
receivers:
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:9095/pager
        send_resolved: true
  - name: warnings
    webhook_configs:
      - url: http://127.0.0.1:9095/warnings
        send_resolved: true
