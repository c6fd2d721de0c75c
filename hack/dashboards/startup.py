"""Where start-up time goes."""
from .grafana import CHOSEN, WORKLOAD, dashboard, graph, stat, table, workload_variables

_CONTAINER = f"{WORKLOAD}, container"
_STEP = f"{WORKLOAD}, step, container"
_COLUMNS = _CONTAINER.split(", ")


def _startup(quantile: float, rate: str) -> str:
    buckets = rate.format("podstall_startup_duration_seconds_bucket")
    return f"histogram_quantile({quantile}, sum by (le) ({buckets}))"


def _by_stage(part: str, more: str = "") -> str:
    return f"sum by (stage{more}) (rate(podstall_stage_duration_seconds_{part}[$__rate_interval]))"


def _init(part: str) -> str:
    # The running totals, since increase() would miss the rollout that made a series appear.
    return f"max by ({_CONTAINER}) (podstall_init_container_duration_seconds_{part}{{{CHOSEN}}})"


_IN_RANGE = "increase({}[$__range])"
_OVER_TIME = "rate({}[$__rate_interval])"
_WHOLE_CLUSTER = " For the whole cluster, whatever is chosen above."

DASHBOARD = dashboard(
    "startup", "Start-up", "How long Pods take to become Ready, and where the time goes.",
    workload_variables(), [
        [
            stat("Pods started", "Pods that became Ready in the time range." + _WHOLE_CLUSTER,
                 "round(sum(increase(podstall_startup_duration_seconds_count[$__range])))",
                 color="text"),
            stat("Median start-up", "From creation to first Ready." + _WHOLE_CLUSTER,
                 _startup(0.5, _IN_RANGE), unit="s", color="text"),
            stat("95th percentile", "From creation to first Ready." + _WHOLE_CLUSTER,
                 _startup(0.95, _IN_RANGE), unit="s", color="text"),
        ],
        [
            graph("Creation to Ready", "Quantiles of start-up time." + _WHOLE_CLUSTER,
                  {f"p{percent}": _startup(percent / 100, _OVER_TIME) for percent in (50, 95, 99)},
                  unit="s", points=True),
            graph("Pods starting, by stage", "Pods that are on their way, stalled or not, in the "
                  "chosen namespaces.",
                  {"{{stage}}": "sum by (stage) (max by (namespace, stage) "
                                '(podstall_starting_pods{namespace=~"$namespace"}))'},
                  stacked=True),
        ],
        [
            graph("Mean time by stage", "Counted when a Pod leaves the stage." + _WHOLE_CLUSTER,
                  {"{{stage}}": f"{_by_stage('sum')} / {_by_stage('count')}"},
                  unit="s", points=True),
            graph("95th percentile by stage", "Counted when a Pod leaves the stage."
                  + _WHOLE_CLUSTER,
                  {"{{stage}}": f"histogram_quantile(0.95, {_by_stage('bucket', ', le')})"},
                  unit="s", points=True),
        ],
        [
            table("Init time in each rollout", "What init containers add to a rollout of the "
                  "workload, over all its Pods. `podstall startup` ranks the same.",
                  f"topk(20, max by ({WORKLOAD}) "
                  f"(podstall_workload_rollout_init_seconds{{{CHOSEN}}}))",
                  WORKLOAD.split(", "), "Per rollout", unit="s"),
            table("Slowest steps", "The median time of each step in a workload's newest revision.",
                  f"topk(20, max by ({_STEP}) "
                  f"(podstall_workload_startup_step_seconds{{{CHOSEN}}}))",
                  _STEP.split(", "), "Median", unit="s"),
        ],
        [
            table("Slowest init containers", "The mean time that each adds to a Pod's start, over "
                  "the runs that podstall has seen.",
                  f"topk(20, {_init('sum')} / ({_init('count')} > 0))", _COLUMNS, "Mean run",
                  unit="s"),
            table("Most time spent in init containers", "The time that each has cost all Pods "
                  "together, over the runs that podstall has seen.",
                  f"topk(20, {_init('sum')})", _COLUMNS, "Total", unit="s"),
        ],
    ], since="24h")
