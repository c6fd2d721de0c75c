// A workload or a root: why it is held, and what to do next.
import type { ComponentChildren } from "preact";
import { useContext, useMemo, useRef } from "preact/hooks";
import type { Item, Log, Manager, Workload } from "../api";
import { between, clock, count, duration } from "../format";
import { useLive } from "../live";
import { Answer, Empty, Nothing } from "../parts/answer";
import { Contact } from "../parts/contact";
import { Copyable } from "../parts/copy";
import { WorkloadExits } from "../parts/exits";
import { Age, hrefTo, idOf, Name, type Ref, WorkloadLink, workloadOf } from "../parts/names";
import { causeOf, Quote } from "../parts/reason";
import type { Failure } from "../request";
import { amend, type Parameters } from "../route";
import { Chain, isOwnRoot } from "./chain";
import { Share } from "./now";
import { Waterfall } from "./waterfall";
import "./workload.css";

// The longest that a deletion can have gone unnoticed, for the page to name one time.
const NOTICED_MS = 15_000;

export function WorkloadView({ parameters }: { parameters: Parameters }) {
  const { namespace = "", kind = "", name = "", pod, tail } = parameters;
  const ref = { namespace, kind, name };
  return <ObjectView key={idOf(ref)} of={ref} pod={pod} tail={tail} />;
}

function ObjectView({ of, pod, tail }: { of: Ref; pod?: string; tail?: string }) {
  const answer = useLive<Workload>("workload", { ...of, pod, tail }, 3);
  const whole = useRef<typeof answer>(undefined);
  if (answer.data && !answer.data.pending) whole.current = answer;
  // A part of an answer does not replace a whole one, and without an item it has nothing to show.
  const data = whole.current?.data ?? (answer.data?.item ? answer.data : undefined);
  const { failure } = answer;
  const { alarming } = useContext(Contact);
  // The server's word on the object itself. Nothing that it said before still holds.
  const refused = failure && [400, 403, 404].includes(failure.status) ? failure : undefined;
  const seen = data?.exists ? whole.current?.received : undefined;
  const deleted = refused?.status === 404 && seen;
  const ref = data ?? of;
  return (
    <>
      <div class="heading">
        <h1>
          <Name of={ref} />
        </h1>
        {data && !failure && !alarming && <Verdict data={data} />}
        <p class="links">
          {data && data.pods > 0 && !refused && <a href={hrefTo("startup", ref)}>Its start-up times</a>}
          <a href={hrefTo("history", ref)}>Its history</a>
        </p>
      </div>
      {refused && (deleted || !refused.reason) ? (
        <Refused key={refused.status} of={ref} failure={refused} seen={seen} />
      ) : (
        <Answer live={{ ...answer, data }}>{(shown) => <Details data={shown} />}</Answer>
      )}
      <WorkloadExits of={ref} />
    </>
  );
}

/** `seen` is when the object was last there. */
function Refused({ of, failure, seen }: { of: Ref; failure: Failure; seen?: Date }) {
  const noticed = useMemo(() => new Date(), []);
  const history = <a href={hrefTo("history", of)}>its history</a>;
  if (failure.status !== 404) {
    return <Empty title={failure.status === 403 ? "Not watched" : "This cannot be shown"}>{failure.message}</Empty>;
  }
  if (!seen) {
    return (
      <Empty title="Not found">
        {failure.message}. If it has been deleted, {history} may tell what happened.
      </Empty>
    );
  }
  const sharp = noticed.getTime() - seen.getTime() < NOTICED_MS;
  return (
    <Empty title={sharp ? `Deleted at ${clock(noticed)}` : `Deleted between ${clock(seen)} and ${clock(noticed)}`}>
      There is nothing left to fix here. What held it up is in {history}.
    </Empty>
  );
}

function Verdict({ data }: { data: Workload }) {
  const { item, at } = data;
  const age = item?.since && <Age since={item.since} at={at} />;
  const verdicts: Record<Workload["verdict"], [string, ComponentChildren]> = {
    stalled: ["bad", <>Stalled for {age}</>],
    failed: ["bad", age ? <>Failed {age} ago</> : "Failed"],
    root: ["bad", `Holds up ${count(data.holdsCount, "workload")}`],
    attemptFailed: ["warn", <>An attempt failed {age} ago</>],
    starting: ["warn", item?.stallsAt ? `Stalls in ${duration(between(at, item.stallsAt))}` : "Not stalled so far"],
    unknown: ["warn", "Cannot tell"],
    well: ["good", "Not stalled"],
  };
  const [tone, text] = verdicts[data.verdict];
  return (
    <span class={`pill ${tone}`}>
      <span>{text}</span>
    </span>
  );
}

const Section = (props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) => (
  <section class="panel section" aria-label={props.title} data-place>
    <header>
      <h2>{props.title}</h2>
      <span class="quiet">{props.aside}</span>
    </header>
    {props.children}
  </section>
);

function Details({ data }: { data: Workload }) {
  const { item, log, rollout } = data;
  if (!item && data.verdict === "unknown") return <Empty title="Unknown">{data.notes.join(" ")}</Empty>;
  if (!item) {
    return (
      <Nothing title="It has no Pods">
        With a Pod, this shows each step of its start-up, and what holds it. {data.notes.join(" ")}
      </Nothing>
    );
  }
  return (
    <>
      <section class="panel section diagnosis" aria-label="Diagnosis" data-place>
        {data.rows.length > 1 && <Groups data={data} item={item} />}
        <p class="sentence">{item.message || `Nothing holds its ${count(data.pods, "Pod")}.`}</p>
        <Quote of={item} />
        <Facts data={data} item={item} />
        {[item.unseen, item.suspicion, ...data.notes].filter(Boolean).map((note) => (
          <p key={note} class="note">
            {note}
          </p>
        ))}
      </section>
      {(!isOwnRoot(data, item) || data.holds.length > 0) && (
        <Section title="Chain">
          <Chain workload={data} item={item} />
        </Section>
      )}
      <div class="columns">
        <div>
          {data.timeline.length > 0 && (
            <Section title="Timeline" aside={`of ${item.name}`}>
              <Waterfall steps={data.timeline} stalled={item.stalled || item.failed} />
            </Section>
          )}
          {item.evidence.length > 0 && (
            <Section title="Evidence">
              <ul class="evidence">
                {item.evidence.map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
            </Section>
          )}
          {log && (
            <Section title="End of the log" aside={`of ${log.container}${log.previous ? ", previous run" : ""}`}>
              {log.lines.length > 0 && <LogLines log={log} />}
              {log.linesAfter > 0 && <p class="quiet">and {count(log.linesAfter, "later line")}</p>}
              {(log.problem || !log.lines.length) && <p class="quiet">{log.problem || "It is empty."}</p>}
              {log.longerTail && (
                <p>
                  <button type="button" onClick={() => amend({ tail: String(log.longerTail) })}>
                    Show more of the log
                  </button>
                </p>
              )}
            </Section>
          )}
        </div>
        <div>
          {rollout && (
            <Section title="What changed" aside={`from revision ${rollout.from} to ${rollout.to}`}>
              <Changes item={item} />
              {item.undo.length > 0 && <p class="quiet">The way back:</p>}
              {item.undo.map((command) => (
                <Copyable key={command} text={command} />
              ))}
            </Section>
          )}
          {data.changed && (
            <Section title="What changed">
              <p class="changed">{data.changed}</p>
            </Section>
          )}
          {(item.fix || item.next.length > 0) && (
            <Section title="Next">
              {item.fix && <p>{item.fix}</p>}
              {item.next
                .filter((command) => !item.undo.includes(command))
                .map((command) => (
                  <Copyable key={command} text={command} />
                ))}
              {item.prevention && (
                <p class="quiet">
                  <b>To prevent it:</b> {item.prevention}
                </p>
              )}
            </Section>
          )}
        </div>
      </div>
    </>
  );
}

const LogLines = ({ log }: { log: Log }) => (
  <pre class="log">
    {log.lines.map((line, index) => (index === log.deciding ? <mark key={line}>{`${line}\n`}</mark> : `${line}\n`))}
  </pre>
);

/** A workload's Pods may be held by different things. */
const Groups = ({ data, item }: { data: Workload; item: Item }) => (
  <div class="segments">
    {data.rows.map((row) => (
      <button
        key={`${row.pod} ${row.cause}`}
        type="button"
        aria-pressed={row.pod ? row.pod === item.name : item.kind !== "Pod"}
        onClick={() => amend({ pod: row.pod })}
      >
        {causeOf(row) || row.stage}, <Share row={row} />
      </button>
    ))}
  </div>
);

const TOOLS: Record<string, string> = { Release: "Helm", Application: "Argo CD" };
const managerText = ({ kind, namespace, name }: Manager) =>
  `${TOOLS[kind] ?? "Flux"} ${kind === "Release" ? "release" : kind} ${namespace && `${namespace}/`}${name}`;

function Facts({ data, item }: { data: Workload; item: Item }) {
  const row = data.rows.find((each) => each.pod === item.name);
  const { cause, subcause } = item.cause ? item : (item.root ?? item);
  const workload = workloadOf(item);
  const top = { kind: item.topOwnerKind, namespace: item.namespace, name: item.topOwner };
  const link = (to: Ref) => to.name && idOf(to) !== idOf(data) && <WorkloadLink to={to} within={data.namespace} />;
  const facts: [string, ComponentChildren][] = [
    ["Cause", cause],
    ["Subcause", subcause],
    ["Holder", item.holder],
    ["Stage", item.stage],
    ["Status", item.status],
    ["Container", item.container],
    ["Affects", row && <Share row={row} />],
    ["Pod", item.kind === "Pod" && item.name],
    ["Workload", workload.kind !== "Pod" && link(workload)],
    ["Part of", idOf(top) !== idOf(workload) && link(top)],
    ["Managed by", item.manager && managerText(item.manager)],
    ["Node", item.node],
    ["Owner", row?.owners.join(", ")],
  ];
  return (
    <dl class="facts">
      {facts.map(
        ([term, value]) =>
          value && (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

const Changes = ({ item }: { item: Item }) =>
  item.changes.length === 0 ? (
    <p>
      Nothing: the rollout was a restart. Look at what the Pods read as they start, such as a ConfigMap, a Secret or an
      image whose tag has moved.
    </p>
  ) : (
    <dl class="changes">
      {item.changes.map(({ field, from, to }) => (
        <div key={field}>
          <dt>{field}</dt>
          <dd>
            {from && <del>{from}</del>}
            {to && <ins>{to}</ins>}
          </dd>
        </div>
      ))}
    </dl>
  );
