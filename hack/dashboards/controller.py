"""podstall's own health."""
from .grafana import CHOSEN, dashboard, graph, stat, table, variable, workload_variables

_REPLICA = '{instance=~"$replica"}'
_LEADER = f"podstall_leader{_REPLICA}"


def _own(series: str) -> str:
    """Every exporter has process_ metrics, so these are narrowed to podstall's targets."""
    return f"{series} and on (job, instance) {_LEADER}"


def _rate(counter: str, by: str = "") -> str:
    """A flat zero stands in until the counter's first series appears."""
    return (f"sum by ({by}) (rate({counter}{_REPLICA}[$__rate_interval])) "
            f"or on () 0 * max({_LEADER})")


DASHBOARD = dashboard(
    "controller", "Controller", "Whether podstall itself is well.",
    [*workload_variables(), variable("replica", "podstall_leader", "instance")], [
        [
            stat("Leaders", "Exactly one replica in each cluster should lead.", "sum(podstall_leader)",
                 color="red", steps={1: "green", 2: "orange"}),
            stat("Last contact", "Since the API server was last heard from, on the worst replica. "
                 "Up to about 90 seconds is normal.",
                 f"time() - min(podstall_last_contact_timestamp_seconds{_REPLICA})", unit="s",
                 steps={120: "orange", 180: "red"}),
            stat("Configuration accepted", "False when the last change was rejected and an older "
                 "configuration is in force.",
                 f"min(podstall_config_last_reload_successful{_REPLICA})", unit="bool",
                 color="red", steps={1: "green"}),
            stat("Watched Pods", "Pods in the cache.", f"max(podstall_watched_pods{_REPLICA})",
                 color="text"),
        ],
        [
            graph("Memory", "Resident memory, and the part of it that holds Events as evidence.",
                  {"{{instance}}": _own("process_resident_memory_bytes"),
                   "{{instance}} evidence": f"podstall_evidence_bytes{_REPLICA}"}, unit="bytes"),
            graph("CPU", "Cores in use.",
                  {"{{instance}}": _own("rate(process_cpu_seconds_total[$__rate_interval])")}),
            graph("Leader", "1 while the replica leads.", {"{{instance}}": _LEADER}, stacked=True),
        ],
        [
            graph("Writes", "Annotation patches and Events, by result.",
                  {"{{kind}} {{result}}": _rate("podstall_writes_total", "kind, result")},
                  unit="ops"),
            graph("Queues", "A lasting write queue means that writes.perSecond is the bound. "
                  "A lasting input queue means that podstall is short of CPU.",
                  {"{{instance}} writes": f"podstall_write_queue_depth{_REPLICA}",
                   "{{instance}} input": f"podstall_input_queue_depth{_REPLICA}"}),
            graph("API errors", "Code 403 is a missing right, which the log names.",
                  {"{{verb}} {{resource}} {{code}}":
                   _rate("podstall_api_errors_total", "verb, resource, code")}, unit="ops"),
        ],
        [
            graph("Full lists", "One follows each start and each expired watch. Frequent lists of "
                  "Pods burden the API server.",
                  {"{{resource}}": _rate("podstall_lists_total", "resource")}, unit="ops"),
            graph("Left out", "Objects that could not be read, and Events over their cap.",
                  {"bad objects {{resource}}": _rate("podstall_bad_objects_total", "resource"),
                   "suppressed Events": _rate("podstall_suppressed_events_total")}, unit="ops"),
            graph("Dropped series", "Series over metrics.maxSeriesPerFamily.",
                  {"{{family}}": _rate("podstall_dropped_series_total", "family")}, unit="ops"),
        ],
        [
            table("Replicas", "Each replica's version and age.",
                  "max by (instance, version) (podstall_build_info" + _REPLICA
                  + " * on (job, instance) group_left () (time() - process_start_time_seconds))",
                  ["instance", "version"], "Up for", unit="dtdurations"),
            table("Series by workload", "Who uses up metrics.maxSeriesPerFamily.",
                  'topk(20, count by (namespace, workload) ({__name__=~"podstall_.+", '
                  f'workload!="", {CHOSEN}}}))', ["namespace", "workload"], "Series"),
        ],
    ])
