# The configuration keys of the release of commit 39ff8ad that its chart sets by itself. Do not edit.
ui: {enabled: true, listen: ":8081", auth: token, tokenFile: /etc/podstall-ui/token, allowedHosts: [podstall.example]}
history: {file: /var/lib/podstall/history.db, maxAge: 365d, maxSize: 64Mi}
