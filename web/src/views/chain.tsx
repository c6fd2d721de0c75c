// The way from a workload to its root, or from what it holds to the workload.
import { useState } from "preact/hooks";
import type { Item, Link, Workload } from "../api";
import { number } from "../format";
import { hrefTo, idOf, WorkloadLink, workloadOf } from "../parts/names";
import { causeOf, Quote } from "../parts/reason";
import "./chain.css";

const HELD_AT_FIRST = 6;

/** Whether the chain leads nowhere but to the object that is shown. */
export const isOwnRoot = (workload: Workload, item: Item) => item.chain.every((link) => idOf(link) === idOf(workload));

export function Chain({ workload, item }: { workload: Workload; item: Item }) {
  const { kind, namespace, name, holds, holdsCount } = workload;
  const own = isOwnRoot(workload, item);
  const links = item.chain.length ? item.chain : [{ ...item, kind, namespace, name, message: "" }];
  const [all, setAll] = useState(false);
  const held = own ? holds.slice(0, all ? undefined : HELD_AT_FIRST).map(workloadOf) : [];
  const rest = `and ${number(holdsCount - held.length)} more`;
  return (
    <>
      <ol class="chain">
        {held.length > 0 && (
          <li>
            <div class="node">
              <small>Held by it</small>
              {held.map((each) => (
                <WorkloadLink key={idOf(each)} to={each} within={namespace} row />
              ))}
              {holdsCount > held.length && (
                <button type="button" class="plain" disabled={all} onClick={() => setAll(true)}>
                  {rest}
                </button>
              )}
            </div>
          </li>
        )}
        {links.map((link, index) => (
          <li key={`${idOf(link)} ${index}`}>
            <Node link={link} workload={workload} root={index === links.length - 1} />
          </li>
        ))}
      </ol>
      {!own && item.root && (
        <p>
          <b class="bad">Root:</b> {item.root.message}
        </p>
      )}
      {!own && item.root && <Quote of={item.root} />}
    </>
  );
}

function Node({ link, workload, root }: { link: Link; workload: Workload; root: boolean }) {
  const linked = idOf(link) !== idOf(workload);
  const name = <b>{link.name}</b>;
  return (
    <div class={root ? "node root" : "node"} title={link.message}>
      <small>
        {link.kind}
        {link.namespace && link.namespace !== workload.namespace && ` in ${link.namespace}`}
      </small>
      {linked ? (
        <a href={hrefTo("workload", link)} data-row>
          {name}
        </a>
      ) : (
        name
      )}
      <small class="cause">{causeOf(link) || link.message}</small>
    </div>
  );
}
