// Start-up: where the time goes, by step and revision.
import type { Revision, Startup, StartupStep, WorkloadStartup } from "../api";
import { count, duration, percent } from "../format";
import { useLive } from "../live";
import { Answer, Nothing, Rest } from "../parts/answer";
import { Choice, isFiltered, NoMatch, Search, WorkloadChip } from "../parts/filters";
import { hrefTo, idOf, Name, workloadOf } from "../parts/names";
import { Opener } from "../parts/opener";
import type { Parameters } from "../route";
import "./startup.css";

const REVISIONS_AT_FIRST = 2;
const STEPS: Record<StartupStep["step"], string> = {
  scheduling: "Scheduling",
  preparing: "Volumes and network",
  pull: "Image pull",
  init: "Init containers",
  readiness: "Readiness",
};

const lengthOf = (revision: Revision) => revision.steps.reduce((total, step) => total + (step.medianSeconds ?? 0), 0);
const titleOf = ({ revision, hash }: Revision) => (hash ? `revision ${revision ?? hash}` : "its Pods");
const keyOf = (step: StartupStep) => `${step.step} ${step.container}`;

export function StartupView({ parameters }: { parameters: Parameters }) {
  const { q, namespace, kind, name, limit } = parameters;
  const live = useLive<Startup>("startup", { q, namespace, kind, name, limit }, 5);
  return (
    <>
      <div class="heading">
        <h1>Start-up</h1>
        <p>Median time from creation to Ready, costliest first</p>
        <search class="filters">
          <WorkloadChip parameters={parameters} />
          <Search parameters={parameters} hint="Search workloads" />
          <Choice name="namespace" parameters={parameters} facets={live.data?.namespaces} />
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
  const longest = Math.max(...data.items.flatMap((item) => item.revisions.slice(0, REVISIONS_AT_FIRST).map(lengthOf)));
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
  const revisions = open ? item.revisions : item.revisions.slice(0, REVISIONS_AT_FIRST);
  const longest = open ? Math.max(...revisions.map(lengthOf)) : scale;
  return (
    <li data-place>
      <div>
        <Opener id={idOf(ref)} open={open}>
          <Name of={ref} />
        </Opener>
      </div>
      <div class="revisions">
        {revisions.map((revision) => (
          <div key={titleOf(revision)} class="revision">
            <span class="quiet">{titleOf(revision)}</span>
            <span class="stack">
              {revision.steps.map(
                (step) =>
                  !!step.medianSeconds && (
                    <i
                      key={keyOf(step)}
                      class={step.step}
                      style={{ width: percent(step.medianSeconds, longest) }}
                      title={`${step.title}: ${duration(step.medianSeconds)}`}
                    >
                      {step.medianSeconds > longest / 7 &&
                        `${duration(step.medianSeconds)} ${step.step === "init" ? step.container : ""}`}
                    </i>
                  ),
              )}
            </span>
            {revision.seconds !== null ? (
              <b class="number">{duration(revision.seconds)}</b>
            ) : (
              <span class="number warn">not Ready</span>
            )}
          </div>
        ))}
        {item.slower && <p class="warn">{item.slower.message}</p>}
        {open && <StepTable revisions={revisions} />}
        {open && <a href={hrefTo("workload", ref)}>See its Pods' timeline</a>}
      </div>
    </li>
  );
}

function StepTable({ revisions }: { revisions: Revision[] }) {
  const steps = new Map(revisions.flatMap((revision) => revision.steps).map((step) => [keyOf(step), step]));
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
          {[...steps].map(([key, { step: kind, title }]) => (
            <tr key={key}>
              <th scope="row">
                <i class={`swatch ${kind}`} /> {title}
              </th>
              {revisions.map((revision) => {
                const { medianSeconds: median, longestSeconds: longest } =
                  revision.steps.find((step) => keyOf(step) === key) ?? {};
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
