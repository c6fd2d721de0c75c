// Now: incidents by root, worst first.
import type { Incident, IncidentRow, Incidents, Row, Time } from "../api";
import { between, count, duration, number } from "../format";
import { useLive } from "../live";
import { Answer, Nothing, Rest } from "../parts/answer";
import { Choice, NoMatch, Search } from "../parts/filters";
import { Age, idOf, WorkloadLink, workloadOf } from "../parts/names";
import { causeOf, Quote } from "../parts/reason";
import { SortChoice, type Sorting } from "../parts/sort";
import { amend, type Parameters } from "../route";
import "./now.css";

const ROWS_AT_FIRST = 4;
const SORTING: Sorting = {
  usual: "-severity",
  columns: {
    severity: { label: "Severity", kind: "amount" },
    age: { label: "Stall", kind: "length" },
    pods: { label: "Pods", kind: "amount" },
    name: { label: "Name", kind: "text" },
    namespace: { label: "Namespace", kind: "text" },
  },
};

export function NowView({ parameters }: { parameters: Parameters }) {
  const { q, namespace, cause, owner, sort, limit, open } = parameters;
  const live = useLive<Incidents>("incidents", { q, namespace, cause, owner, sort, limit, name: open }, 2);
  const facets = live.data?.facets;
  return (
    <>
      <div class="heading now">
        {live.data?.allIncidents ? <Totals data={live.data} /> : <h1>Now</h1>}
        <search class="filters">
          <Search parameters={parameters} hint="Search Pods, owners, text" />
          <Choice name="namespace" parameters={parameters} facets={facets?.namespaces} />
          <Choice name="cause" parameters={parameters} facets={facets?.causes} />
          <Choice name="owner" parameters={parameters} facets={facets?.owners} />
          {!!live.data?.matched && <SortChoice sorting={SORTING} parameters={parameters} />}
        </search>
      </div>
      <Answer live={live}>{(data) => <Lists data={data} parameters={parameters} />}</Answer>
    </>
  );
}

function Totals({ data: { totals, filtered, allIncidents } }: { data: Incidents }) {
  const pods = filtered
    ? count(totals.stalledPods, "matching Pod")
    : `${number(totals.stalledPods)} of ${count(totals.pods, "Pod")}`;
  const parts = [
    totals.stalledWorkloads > 0 && `${pods} stalled, in ${count(totals.stalledWorkloads, "workload")}`,
    totals.failedWorkloads > 0 && `${count(totals.failedWorkloads, "workload")} failed`,
  ];
  return (
    <>
      <h1>
        {filtered && `${number(totals.incidents)} of `}
        {count(allIncidents, "incident")}
      </h1>
      <p>{parts.filter(Boolean).join("; ")}</p>
    </>
  );
}

function Lists({ data, parameters }: { data: Incidents; parameters: Parameters }) {
  const stalled = data.incidents.filter((each) => each.stalled);
  const starting = data.incidents.filter((each) => !each.stalled);
  const list = (incidents: Incident[], tone: string) => (
    <ol class={`panel incidents ${tone}`}>
      {incidents.map((each) => (
        <IncidentItem key={each.id} incident={each} at={data.at} open={parameters.open === each.id} />
      ))}
    </ol>
  );
  return (
    <>
      {data.filtered && data.matched === 0 && <NoMatch />}
      {!data.filtered && data.allIncidents === 0 && (
        <Nothing title="Nothing is stalled" good={data.totals.pods > 0}>
          A Pod that is stuck appears here, under the one thing to fix. podstall knows of{" "}
          {count(data.totals.pods, "Pod")}.
        </Nothing>
      )}
      {stalled.length > 0 && list(stalled, "stalled")}
      {starting.length > 0 && <h2 class="between">Not stalled so far</h2>}
      {starting.length > 0 && list(starting, "starting")}
      <Rest shown={data.incidents.length} matched={data.matched} />
    </>
  );
}

function IncidentItem({ incident, at, open }: { incident: Incident; at: Time; open: boolean }) {
  const { root, rows, workloads, pods } = incident;
  const alone = rows.length === 1 && rows[0] && idOf(workloadOf(rows[0])) === idOf(root) ? rows[0] : undefined;
  const owners = [...new Set(rows.flatMap((row) => row.owners))];
  const size = [count(workloads, "workload"), pods > 0 && count(pods, "Pod")].filter(Boolean).join(", ");
  return (
    <li class="incident" data-place>
      <h3>
        <WorkloadLink to={root} pod={alone?.foundPod} row />
        {root.cause && <span class="cause">{causeOf(root)}</span>}
        {rows.every((row) => row.failed) && <span class="tag">failed</span>}
        {owners.slice(0, 3).map((owner) => (
          <span key={owner} class="tag">
            {owner}
          </span>
        ))}
      </h3>
      <p class="size">{alone ? <Share row={alone} /> : size}</p>
      <p class="age">
        <Age since={incident.since} at={at} />
      </p>
      <p class="sentence">
        {root.message}
        {alone && !alone.stalled && alone.stallsAt && ` It stalls in ${duration(between(at, alone.stallsAt))}.`}
      </p>
      <Quote of={root} />
      {alone ? <FoundPod row={alone} /> : <Held incident={incident} at={at} open={open} />}
    </li>
  );
}

function Held({ incident, at, open }: { incident: Incident; at: Time; open: boolean }) {
  const { root, rows, moreRows } = incident;
  const folds = rows.length > ROWS_AT_FIRST + 1;
  const shown = open || !folds ? rows : rows.slice(0, ROWS_AT_FIRST);
  const left = rows.length - shown.length + moreRows;
  const ids = rows.map((row) => idOf(workloadOf(row)));
  // Unless a search found it, a link names a Pod only where the workload has several rows: it is soon out of date.
  const podOf = (row: Row, id: string) => (moreRows || ids.indexOf(id) !== ids.lastIndexOf(id) ? row.pod : undefined);
  // A ConfigMap or a Service writes nothing itself, so one of those that it holds speaks for it.
  const quoted = (row: IncidentRow) => row.quote !== root.quote && row === rows[0] && (row.singledOut || !root.quote);
  const fold = ({ currentTarget: button }: { currentTarget: HTMLElement }) => {
    amend({ open: open ? "" : incident.id });
    // The reader goes on at the first new row, or stays with the button.
    requestAnimationFrame(() => {
      const next = open ? button : button.closest("ul")?.querySelectorAll("a")[ROWS_AT_FIRST];
      next?.focus();
      next?.scrollIntoView({ block: "nearest" });
    });
  };
  return (
    <ul class="held" aria-label="What it holds">
      {shown.map((row) => {
        const ref = workloadOf(row);
        return (
          <li key={`${idOf(ref)} ${row.pod} ${row.cause}`} class={row.singledOut ? "match" : undefined}>
            <span>
              <WorkloadLink to={ref} within={root.namespace} pod={row.foundPod || podOf(row, idOf(ref))} row />
            </span>
            <span class="quiet status">
              {[row.subcause || row.status || row.cause, row.via.length > 0 && `via ${row.via.join(" → ")}`]
                .filter(Boolean)
                .join(" · ")}
            </span>
            <span class="size">
              <Share row={row} />
            </span>
            <span class="age">
              <Age since={row.since} at={at} />
            </span>
            <FoundPod row={row} />
            {quoted(row) && <Quote of={{ message: root.message, quote: row.quote }} />}
          </li>
        );
      })}
      {folds && (
        <li key="fold" class="fold quiet">
          <button type="button" class="plain" data-row onClick={fold}>
            {open ? "Show fewer" : `and ${number(left)} more`}
          </button>
          {open && left > 0 && `Search or filter to see the other ${number(left)}.`}
        </li>
      )}
    </ul>
  );
}

const FoundPod = ({ row: { foundPod, foundPods, workload } }: { row: IncidentRow }) =>
  foundPod && foundPod !== workload ? (
    <p class="found quiet">
      <mark>pod/{foundPod}</mark>
      {foundPods > 1 && ` and ${count(foundPods - 1, "other")}`}
    </p>
  ) : null;

export function Share({ row }: { row: Row }) {
  if (row.pods === 0 && row.holder === "operator") return null; // A custom resource may never have Pods.
  return <>{row.of > row.pods ? `${number(row.pods)} of ${count(row.of, "Pod")}` : count(row.pods, "Pod")}</>;
}
