// Init overhead: what is reserved only for init containers, and the patch that frees it.
import type { Overhead, Patch, WorkloadOverhead } from "../api";
import { cpu, epoch, memory, number, percent } from "../format";
import { useLive } from "../live";
import { Answer, Nothing, Rest } from "../parts/answer";
import { Chart } from "../parts/chart";
import { Copyable } from "../parts/copy";
import { Choice, isFiltered, NoMatch, Search } from "../parts/filters";
import { idOf, Name, type Ref, workloadOf } from "../parts/names";
import { Opener } from "../parts/opener";
import { SortChoice, SortHeader, type Sorting } from "../parts/sort";
import type { Parameters } from "../route";
import "./overhead.css";

const CPU_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();
const MEMORY_STEPS = Array.from({ length: 54 }, (_, power) => 2 ** power);
const SORTING: Sorting = {
  usual: "-overhead",
  columns: {
    overhead: { label: "CPU and memory", kind: "amount" },
    cpu: { label: "CPU", kind: "amount" },
    memory: { label: "Memory", kind: "amount" },
    pods: { label: "Pods", kind: "amount" },
    name: { label: "Workload", kind: "text" },
  },
};

export function OverheadView({ parameters }: { parameters: Parameters }) {
  const { q, namespace, limit, sort } = parameters;
  const live = useLive<Overhead>("overhead", { q, namespace, limit, sort }, 5);
  return (
    <>
      <div class="heading">
        <h1>Init overhead</h1>
        <p>Reserved on nodes only for init containers</p>
        <search class="filters">
          <Search parameters={parameters} hint="Search workloads" />
          <Choice name="namespace" parameters={parameters} facets={live.data?.namespaces} />
          <SortChoice sorting={SORTING} parameters={parameters} />
        </search>
      </div>
      <Answer live={live}>
        {(data) => (
          <>
            {(data.namespaces.length > 0 || data.exits.length > 0) && <Totals data={data} />}
            <Workloads data={data} parameters={parameters} />
          </>
        )}
      </Answer>
    </>
  );
}

function Totals({ data: { series, total, exits } }: { data: Overhead }) {
  const times = series.map((point) => epoch(point.at));
  const commonest = Math.max(...exits.map((exit) => exit.count));
  return (
    <div class="totals" data-place>
      <Chart
        title="CPU"
        total={total.cpuMillis}
        times={times}
        values={series.map((point) => point.cpuMillis)}
        format={cpu}
        steps={CPU_STEPS}
      />
      <Chart
        title="Memory"
        total={total.memoryBytes}
        times={times}
        values={series.map((point) => point.memoryBytes)}
        format={memory}
        steps={MEMORY_STEPS}
      />
      <section class="panel section exits" aria-label="Init exit codes">
        <h2>Init exit codes</h2>
        {exits.length === 0 && <p class="quiet">No init container has been seen to exit.</p>}
        <dl>
          {exits.map((exit) => (
            <div key={exit.code}>
              <dt>exit {exit.code}</dt>
              <dd>
                <Meter part={exit.count} whole={commonest} tone={exit.code ? "bad" : "good"} />
                <span class="number">{number(exit.count)}×</span>
              </dd>
            </div>
          ))}
        </dl>
      </section>
    </div>
  );
}

const Meter = ({ part, whole, tone = "info" }: { part: number; whole: number; tone?: string }) => (
  <span class={`meter ${tone}`}>
    <i style={{ width: percent(part, whole) }} />
  </span>
);

function Workloads({ data, parameters }: { data: Overhead; parameters: Parameters }) {
  if (!data.items.length) {
    if (isFiltered(parameters) && data.namespaces.length) return <NoMatch />;
    return (
      <Nothing title="No init overhead">
        A Pod reserves what its largest init container requests for as long as it lives. Workloads where that is more
        than the app requests appear here, each with a patch.
      </Nothing>
    );
  }
  const mostCpu = Math.max(...data.items.map((item) => item.overhead.cpuMillis));
  const mostMemory = Math.max(...data.items.map((item) => item.overhead.memoryBytes));
  return (
    <div class="panel">
      <table class="list overheads">
        <thead>
          <tr>
            <SortHeader name="name" sorting={SORTING} parameters={parameters} />
            <SortHeader name="pods" class="number wide" sorting={SORTING} parameters={parameters} />
            <SortHeader name="cpu" class="number" sorting={SORTING} parameters={parameters} />
            <SortHeader name="memory" class="number" sorting={SORTING} parameters={parameters} />
            <th class="wide">Failed init runs</th>
          </tr>
        </thead>
        {data.items.map((item) => {
          const ref = workloadOf(item);
          const open = parameters.open === idOf(ref);
          return (
            <tbody key={idOf(ref)} data-place>
              <tr>
                <th scope="row">
                  <Opener id={idOf(ref)} open={open}>
                    <Name of={ref} />
                  </Opener>
                </th>
                <td class="number wide">{number(item.pods)}</td>
                <td class="number amount">
                  <Meter part={item.overhead.cpuMillis} whole={mostCpu} />
                  <span>{cpu(item.overhead.cpuMillis)}</span>
                </td>
                <td class="number amount">
                  <Meter part={item.overhead.memoryBytes} whole={mostMemory} />
                  <span>{memory(item.overhead.memoryBytes)}</span>
                </td>
                <td class="wide quiet">{failures(item)}</td>
              </tr>
              {open && (
                <tr class="patch">
                  <td colSpan={5}>
                    <PatchOf workload={ref} />
                  </td>
                </tr>
              )}
            </tbody>
          );
        })}
      </table>
      <Rest shown={data.items.length} matched={data.matched} />
    </div>
  );
}

const failures = ({ exits }: WorkloadOverhead) =>
  exits
    .filter((exit) => exit.code)
    .map((exit) => `${exit.container}: exit ${exit.code}, ${number(exit.count)}×`)
    .join("; ");

function PatchOf({ workload }: { workload: Ref }) {
  const live = useLive<Patch>("patch", { ...workload }, 5);
  // A patch from when the row was last open may have been applied since.
  if (live.pending) return <p class="loading">Loading…</p>;
  return (
    <Answer live={live}>
      {({ containers, saving, patch, command, reason, notes }) => (
        <>
          <p>
            <b>
              {patch
                ? `This patch frees ${cpu(saving.cpuMillis)} CPU and ${memory(saving.memoryBytes)} of memory.`
                : "Nothing to patch."}
            </b>{" "}
            {reason}
          </p>
          {[...containers.map((container) => container.text), ...notes].map((line) => (
            <p key={line} class="quiet">
              {line}
            </p>
          ))}
          {patch && (
            <div class="ways">
              <div>
                <small>For Kustomize</small>
                <Copyable text={patch} />
              </div>
              {command && (
                <div>
                  <small>Or at once, which starts a rollout</small>
                  <Copyable text={command} />
                </div>
              )}
            </div>
          )}
        </>
      )}
    </Answer>
  );
}
