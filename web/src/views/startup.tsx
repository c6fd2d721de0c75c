// Start-up: where the time goes, by step and revision.
import type { Revision, Startup, StartupStep, WorkloadStartup } from "../api";
import { count, duration, percent } from "../format";
import { useLive } from "../live";
import { Answer, Nothing, Rest } from "../parts/answer";
import { Choice, isFiltered, NoMatch, Search, WorkloadChip } from "../parts/filters";
import { hrefTo, idOf, Name, workloadOf } from "../parts/names";
import { Opener } from "../parts/opener";
import { SortChoice, type Sorting } from "../parts/sort";
import type { Parameters } from "../route";
import "./startup.css";

const REVISIONS_AT_FIRST = 2;
const STEPS: Record<StartupStep["step"] | "unexplained" | "delay", string> = {
  scheduling: "Scheduling",
  preparing: "Volumes and network",
  pull: "Image pull",
  init: "Init containers",
  readiness: "Readiness",
  unexplained: "Pull or wait",
  delay: "Held up",
};
const SORTING: Sorting = {
  usual: "-rollout",
  columns: {
    rollout: { label: "Init time per rollout", kind: "length" },
    ready: { label: "Time to Ready", kind: "length" },
    name: { label: "Workload", kind: "text" },
  },
};

/** The rows of a revision's table, and the parts of its bar. */
function partsOf({ steps, heldSeconds }: Revision) {
  const parts = steps.map((step) => ({
    key: `${step.step} ${step.container}`,
    kind: step.unexplained ? "unexplained" : step.step,
    title: step.title,
    label: step.unexplained ? "pull or wait" : step.step === "init" ? step.container : "",
    median: step.medianSeconds,
    longest: step.longestSeconds,
  }));
  const held = { key: "held", kind: "delay", title: "held up", label: "held up", median: heldSeconds, longest: null };
  return heldSeconds ? [...parts, held] : parts;
}

/** A closed row has the newest revisions, and the one that its sentence compares with. */
const firstOf = ({ revisions, slower }: WorkloadStartup) =>
  revisions.filter((revision, index) => index < REVISIONS_AT_FIRST || revision.hash === slower?.fromHash);

const lengthOf = (revision: Revision) => partsOf(revision).reduce((total, part) => total + (part.median ?? 0), 0);
const titleOf = ({ revision, hash }: Revision) => (hash ? `revision ${revision ?? hash}` : "its Pods");

export function StartupView({ parameters }: { parameters: Parameters }) {
  const { q, namespace, kind, name, limit, sort } = parameters;
  const live = useLive<Startup>("startup", { q, namespace, kind, name, limit, sort }, 5);
  return (
    <>
      <div class="heading">
        <h1>Start-up</h1>
        <p>Median time from creation to Ready</p>
        <search class="filters">
          <WorkloadChip parameters={parameters} />
          <Search parameters={parameters} hint="Search workloads" />
          <Choice name="namespace" parameters={parameters} facets={live.data?.namespaces} />
          <SortChoice sorting={SORTING} parameters={parameters} />
        </search>
      </div>
      <Answer live={live}>{(data) => <List data={data} parameters={parameters} />}</Answer>
    </>
  );
}

function List({ data, parameters }: { data: Startup; parameters: Parameters }) {
  if (!data.items.length) {
    if (isFiltered(parameters) && data.namespaces.length && !parameters.name) return <NoMatch />;
    return (
      <Nothing title="No start-up has been timed">
        Once a workload's Pods have become Ready, this shows how long each step took, revision by revision.
      </Nothing>
    );
  }
  const longest = Math.max(...data.items.flatMap((item) => firstOf(item).map(lengthOf)));
  return (
    <div class="panel">
      <p class="legend bar-legend">
        {Object.entries(STEPS).map(([kind, label]) => (
          <span key={kind}>
            <i class={`swatch ${kind}`} /> {label}
          </span>
        ))}
      </p>
      <ol class="startups">
        {data.items.map((item) => {
          const id = idOf(workloadOf(item));
          const open = parameters.open === id || Boolean(parameters.name);
          return <Entry key={id} item={item} open={open} scale={longest} />;
        })}
      </ol>
      <Rest shown={data.items.length} matched={data.matched} />
    </div>
  );
}

/** Closed rows share one scale. An open one takes the whole width. */
function Entry({ item, open, scale }: { item: WorkloadStartup; open: boolean; scale: number }) {
  const ref = workloadOf(item);
  const revisions = open ? item.revisions : firstOf(item);
  const longest = open ? Math.max(...revisions.map(lengthOf)) : scale;
  return (
    <li data-place>
      <div>
        <Opener id={idOf(ref)} open={open}>
          <Name of={ref} />
        </Opener>
        {item.initSecondsPerRollout > 0 && (
          <small>
            {item.revisions.every((revision) => revision.seconds === null) && "at least "}
            {duration(item.initSecondsPerRollout)} of init per rollout
          </small>
        )}
      </div>
      <div class="revisions">
        {revisions.map((revision) => (
          <div key={titleOf(revision)} class="revision">
            <span class="quiet">{titleOf(revision)}</span>
            <span class="stack">
              {partsOf(revision).map(
                ({ key, kind, title, label, median }) =>
                  !!median && (
                    <i
                      key={key}
                      class={kind}
                      style={{ width: percent(median, longest) }}
                      title={`${title}: ${duration(median)}`}
                    >
                      {median > longest / 7 && `${duration(median)} ${label}`}
                    </i>
                  ),
              )}
            </span>
            {revision.seconds !== null ? (
              <b class="number">
                {revision.atLeast && "≥"}
                {duration(revision.seconds)}
              </b>
            ) : (
              <a class="number warn" href={hrefTo("workload", ref)}>
                not Ready
              </a>
            )}
          </div>
        ))}
        {item.slower && <p class="warn">Slower: {item.slower.message}.</p>}
        {!item.slower && item.event && <p class="warn">StartupSlower: {item.event}</p>}
        {(open ? revisions : revisions.slice(0, 1))
          .flatMap((revision) => revision.remarks)
          .map((remark) => (
            <p key={remark} class="quiet">
              {remark}
            </p>
          ))}
        {open && <StepTable revisions={revisions} />}
        {open && <a href={hrefTo("workload", ref)}>See its Pods' timeline</a>}
      </div>
    </li>
  );
}

function StepTable({ revisions }: { revisions: Revision[] }) {
  const steps = new Map(revisions.flatMap(partsOf).map((part) => [part.key, part]));
  // A doubt about one revision's pull holds for the row.
  for (const part of revisions.flatMap(partsOf)) if (part.kind === "unexplained") steps.set(part.key, part);
  return (
    <div class="scrolls">
      <table class="steps">
        <thead>
          <tr>
            <th>Median (longest)</th>
            {revisions.map((revision) => (
              <th key={titleOf(revision)} class="number">
                {titleOf(revision)}
                <small>{count(revision.pods, "Pod")}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...steps].map(([key, { kind, title }]) => (
            <tr key={key}>
              <th scope="row">
                <i class={`swatch ${kind}`} /> {title}
              </th>
              {revisions.map((revision) => {
                const { median, longest } = partsOf(revision).find((part) => part.key === key) ?? {};
                return (
                  <td key={titleOf(revision)} class="number">
                    {median == null ? "–" : duration(median)}
                    {longest != null && longest !== median && <span class="quiet"> ({duration(longest)})</span>}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
