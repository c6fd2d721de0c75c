// A workload: why it is held, and what to do next.
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import type { Item, Log, Time, Workload } from "../api";
import { between, count, duration } from "../format";
import { useLive } from "../live";
import { Answer, Empty, Nothing } from "../parts/answer";
import { Contact } from "../parts/contact";
import { Copyable } from "../parts/copy";
import { WorkloadExits } from "../parts/exits";
import { Age, hrefTo, Name } from "../parts/names";
import { causeOf, Quote } from "../parts/reason";
import { amend, type Parameters } from "../route";
import { Chain } from "./chain";
import { Share } from "./now";
import { Waterfall } from "./waterfall";
import "./workload.css";

export function WorkloadView({ parameters }: { parameters: Parameters }) {
  const { namespace = "", kind = "", name = "", pod } = parameters;
  const ref = { namespace, kind, name };
  const answer = useLive<Workload>("workload", { ...ref, pod }, 3);
  // Until the cluster has answered for the workload, there is nothing to show, or to keep through a failure.
  const live = answer.data?.pending && !answer.data.item ? { ...answer, data: undefined } : answer;
  const { alarming } = useContext(Contact);
  const gone = live.failure?.status === 404 && !live.data && !alarming;
  return (
    <>
      <div class="heading">
        <h1>
          <Name of={ref} />
        </h1>
        {live.data?.item && !live.failure && !alarming && <Verdict item={live.data.item} at={live.data.at} />}
        <p class="links">
          <a href={hrefTo("startup", ref)}>Its start-up times</a>
          <a href={hrefTo("history", ref)}>Its history</a>
        </p>
      </div>
      {gone ? (
        <Empty title="Not found">
          {live.failure?.message} If it has been deleted, <a href={hrefTo("history", ref)}>its history</a> may tell what
          happened.
        </Empty>
      ) : (
        <Answer live={live}>{(data) => <Details data={data} />}</Answer>
      )}
      <WorkloadExits of={ref} />
    </>
  );
}

function Verdict({ item, at }: { item: Item; at: Time }) {
  if (item.stalled) {
    return (
      <span class="pill bad">
        <span>
          Stalled for <Age since={item.since} at={at} />
        </span>
      </span>
    );
  }
  if (item.stallsAt) return <span class="pill warn">Stalls in {duration(between(at, item.stallsAt))}</span>;
  return <span class={item.stage ? "pill warn" : "pill good"}>Not stalled</span>;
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
  if (!item) {
    return (
      <Nothing title="It has no Pods">With a Pod, this shows each step of its start-up, and what holds it.</Nothing>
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
      {(item.chain.length > 0 || data.holds.length > 0) && (
        <Section title="Chain">
          <Chain workload={data} item={item} />
        </Section>
      )}
      <div class="columns">
        <div>
          {data.timeline.length > 0 && (
            <Section title="Timeline" aside={`of ${item.name}`}>
              <Waterfall steps={data.timeline} stalled={item.stalled} />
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
            </Section>
          )}
        </div>
        <div>
          {rollout && (
            <Section title="What changed" aside={`from revision ${rollout.from} to ${rollout.to}`}>
              <Changes item={item} />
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
              <p>{item.fix}</p>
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

function Facts({ data, item }: { data: Workload; item: Item }) {
  const row = data.rows.find((each) => each.pod === item.name);
  const facts: [string, ComponentChildren][] = [
    ["Cause", item.cause],
    ["Subcause", item.subcause],
    ["Holder", item.holder],
    ["Stage", item.stage],
    ["Status", item.status],
    ["Container", item.container],
    ["Affects", row && <Share row={row} />],
    ["Pod", item.kind === "Pod" && item.name],
    ["Part of", item.topOwner && <Name of={{ kind: item.topOwnerKind, namespace: "", name: item.topOwner }} />],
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
