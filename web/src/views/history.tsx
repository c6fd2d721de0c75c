// History: past stalls on a time axis, and the ones that keep coming back.
import type { Episode, History } from "../api";
import { between, count, dayAndHour, duration, epoch, moment, number, percent, ticksOf } from "../format";
import { useLive } from "../live";
import { Answer, Empty } from "../parts/answer";
import { Banner } from "../parts/contact";
import { ExitChart } from "../parts/exits";
import { Chip, isFiltered, NoMatch, Search, WorkloadChip } from "../parts/filters";
import { Age, hrefTo, idOf, Name, workloadOf } from "../parts/names";
import { Opener } from "../parts/opener";
import { causeOf } from "../parts/reason";
import { SortChoice, SortHeader, type Sorting } from "../parts/sort";
import { amend, hrefOf, type Parameters } from "../route";
import "./history.css";

const RANGES = { "1h": "1h", "6h": "6h", "24h": "24h", "168h": "7d", "720h": "30d" };
const SHORTEST_AXIS = 300;
const FEW_RECURRING = 6;
const SORTING: Sorting = {
  usual: "-since",
  columns: {
    since: { label: "Began", kind: "time" },
    length: { label: "Length", kind: "length" },
    workload: { label: "Workload", kind: "text" },
    outcome: { label: "Outcome", kind: "text" },
  },
};
const RECURRING_SORTING: Sorting = {
  parameter: "recurringSort",
  usual: "-count",
  columns: {
    count: { label: "Stalls", kind: "amount" },
    seconds: { label: "Time in all", kind: "length" },
    last: { label: "Last stall", kind: "time" },
  },
};
const TONES: Record<Episode["outcome"], string> = {
  ongoing: "bad",
  failed: "warn",
  recovered: "good",
  deleted: "quiet",
  unknown: "quiet",
};

export function HistoryView({ parameters }: { parameters: Parameters }) {
  const { since = "24h", q, namespace, kind, name, sort } = parameters;
  const live = useLive<History>("history", { since, q, namespace, kind, name, sort }, 5);
  const { enabled, items, more } = live.data ?? {};
  return (
    <>
      <div class="heading">
        <h1>History</h1>
        {!!items?.length && (
          <p>{`${more ? (sort ? "The first " : "The newest ") : ""}${count(items.length, "stall")}`}</p>
        )}
        <search class="filters">
          <Chip label={namespace && `in ${namespace}`} clears={["namespace", "kind", "name"]} />
          <WorkloadChip parameters={parameters} />
          {enabled !== false && <Search parameters={parameters} hint="Search names and causes" />}
          <div class="segments">
            {Object.entries(RANGES).map(([value, label]) => (
              <button key={value} type="button" aria-pressed={value === since} onClick={() => amend({ since: value })}>
                {label}
              </button>
            ))}
          </div>
          {enabled !== false && <SortChoice sorting={SORTING} parameters={parameters} />}
        </search>
      </div>
      <Answer live={live}>{(data) => <Past data={data} parameters={parameters} />}</Answer>
    </>
  );
}

function Past({ data, parameters }: { data: History; parameters: Parameters }) {
  const exits = parameters.q ? (
    data.exits.matched > 0 && <p class="quiet">Init exit codes cannot be searched. Clear the search to see them.</p>
  ) : (
    <ExitChart history={data} />
  );
  if (!data.enabled && !data.problem) {
    return (
      <>
        {exits}
        <Empty title="No history is being kept">
          Start podstall with <code>--history FILE</code>, and each stall stays here with its root, length and outcome,
          even after its Pods are gone.
        </Empty>
      </>
    );
  }
  return (
    <>
      {data.problem && (
        <Banner tone="bad" title="The history is not complete.">
          {data.problem}
        </Banner>
      )}
      {data.recurring.length > 0 && <Recurring data={data} parameters={parameters} />}
      {exits}
      {data.items.length > 0 ? (
        <Episodes data={data} parameters={parameters} />
      ) : data.problem ? null : isFiltered(parameters) ? (
        <NoMatch />
      ) : (
        <Empty title={`No stall was recorded since ${dayAndHour(new Date(data.from))}`}>
          Each stall that podstall sees while it runs stays here, with its root, length and outcome.
        </Empty>
      )}
    </>
  );
}

function Recurring({ data, parameters }: { data: History; parameters: Parameters }) {
  const { since, recurring: all, recurringSort: sort = RECURRING_SORTING.usual } = parameters;
  const amount = (each: History["recurring"][number]) =>
    sort.endsWith("seconds") ? each.seconds : sort.endsWith("last") ? epoch(each.last) : each.count;
  const sorted = [...data.recurring].sort((a, b) => (amount(a) - amount(b)) * (sort.startsWith("-") ? -1 : 1));
  const shown = all ? sorted : sorted.slice(0, FEW_RECURRING);
  return (
    <section class="panel section comebacks" aria-label="Keeps coming back" data-place>
      <header>
        <h2>Keeps coming back</h2>
        {sorted.length > 1 && <SortChoice sorting={RECURRING_SORTING} parameters={parameters} />}
      </header>
      <ol class="recurring">
        {shown.map((each) => (
          <li key={idOf(workloadOf(each))}>
            <b class="times">{each.count}×</b>
            <a href={hrefOf("history", { ...workloadOf(each), since })}>
              <Name of={workloadOf(each)} />
            </a>
            <span class="quiet">
              {each.causes.join(", ")}; {duration(each.seconds)} in all, last <Age since={each.last} at={data.at} /> ago
            </span>
          </li>
        ))}
      </ol>
      {shown.length < data.recurringMatched && (
        <p class="quiet some">
          {number(shown.length)} of {count(data.recurringMatched, "workload")}.{" "}
          {sorted.length < data.recurringMatched &&
            `Only the ${sorted.length} with the most stalls are sorted; search for another. `}
          {shown.length < sorted.length && (
            <button type="button" class="plain" onClick={() => amend({ recurring: "all" })}>
              Show {sorted.length - shown.length} more
            </button>
          )}
        </p>
      )}
    </section>
  );
}

function Episodes({ data, parameters }: { data: History; parameters: Parameters }) {
  const { open } = parameters;
  const head = { sorting: SORTING, parameters };
  const to = epoch(data.at);
  // The axis is no longer than the stalls need, so that those of a young history can be told apart.
  const oldest = to - Math.min(...data.items.map((episode) => epoch(episode.since)));
  const from = Math.max(epoch(data.from), to - Math.max(SHORTEST_AXIS, 1.1 * oldest));
  const place = (time: number) => percent(Math.max(0, time - from), to - from);
  const ticks = ticksOf(from, to);
  return (
    <section class="panel episodes" aria-label="Stalls">
      <table>
        <thead>
          <tr class="episode titles">
            <SortHeader name="workload" class="what" {...head} />
            <td class="axis">
              {ticks.map(([time, label]) => (
                <span key={time} style={{ left: place(time) }}>
                  {label}
                </span>
              ))}
            </td>
            <SortHeader name="since" class="began" {...head} />
            <SortHeader name="length" class="number length" {...head} />
            <SortHeader name="outcome" class="outcome" {...head} />
          </tr>
        </thead>
      </table>
      <ol>
        {data.items.map((episode) => {
          const { since, until, outcome, root } = episode;
          const ref = workloadOf(episode);
          const id = `${idOf(ref)}/${since}/${episode.cause}`;
          const end = until || (outcome === "ongoing" ? data.at : since);
          return (
            <li key={id} class="episode" data-place>
              <span class="what">
                <Opener id={id} open={open === id}>
                  <Name of={ref} />
                </Opener>
                <small>
                  {episode.past && "was "}
                  {root ? (
                    <>
                      {causeOf(root)} at <Name of={root} within={ref.namespace} />
                    </>
                  ) : (
                    causeOf(episode)
                  )}
                </small>
              </span>
              <span class="track">
                {ticks.map(([time]) => (
                  <i key={time} class="line" style={{ left: place(time) }} />
                ))}
                <i
                  class={`bar ${TONES[outcome]} ${outcome}`}
                  style={{
                    right: percent(to - epoch(end), to - from),
                    width: percent(epoch(end) - Math.max(from, epoch(since)), to - from),
                  }}
                />
              </span>
              <time class="began quiet" dateTime={since} title={moment(new Date(since))}>
                {dayAndHour(new Date(since))}
              </time>
              <span class="number length">
                {outcome === "unknown" && "≥ "}
                {duration(Math.floor(between(since, end)))}
              </span>
              <span class="outcome">
                <span class={`pill ${TONES[outcome]}`}>{outcome}</span>
              </span>
              {open === id && <Story episode={episode} />}
            </li>
          );
        })}
      </ol>
      {data.more && <p class="rest">More stalls are left out. Search or sort to see them.</p>}
    </section>
  );
}

const Story = ({ episode }: { episode: Episode }) => (
  <div class="story">
    {episode.past && (
      <p>
        <b>{episode.root ? "This root no longer holds it." : "It has got past this, and is not Ready yet."}</b>
      </p>
    )}
    <p>
      {episode.past && "Earlier: "}
      {episode.message}
    </p>
    {episode.root && (
      <p>
        {episode.past && "Earlier: "}
        {episode.root.message}
      </p>
    )}
    <p class="quiet">
      {count(episode.pods, "Pod")} in {episode.stage}, held by {episode.holder}: {episode.cause}
      {episode.subcause && ` (${episode.subcause})`}.{" "}
      {episode.outcome === "unknown" && "It ended while podstall was away. "}
      <a href={hrefTo("workload", workloadOf(episode))}>See the workload now</a>
    </p>
  </div>
);
