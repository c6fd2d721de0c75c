// Init containers' exit codes over time: one row of bars for each code.
import type { History } from "../api";
import { count, dayAndHour, duration, epoch, number, percent, ticksOf } from "../format";
import { useLive } from "../live";
import { Answer } from "./answer";
import type { Ref } from "./names";
import "./exits.css";

/** Those of one workload, in the last day. */
export function WorkloadExits({ of }: { of: Ref }) {
  const live = useLive<History>("history", { ...of, limit: "0" }, 5);
  // An answer that is pending may be another workload's.
  if (live.pending || !live.data?.exits.matched) return null;
  return <Answer live={live}>{(data) => <ExitChart history={data} />}</Answer>;
}

export function ExitChart({ history: { exits, enabled } }: { history: History }) {
  const { rows, stepSeconds, completeFrom, matched } = exits;
  if (!rows[0] && !completeFrom) return null;
  const from = epoch(exits.from);
  const span = (rows[0]?.counts.length ?? 0) * stepSeconds;
  const stepOf = (index: number) => dayAndHour((from + index * stepSeconds) * 1000);
  return (
    <section class="panel section exit-chart" aria-label="Init exit codes" data-place>
      <header>
        <h2>Init exit codes</h2>
        <span class="quiet">
          since {stepOf(0)}, in steps of {duration(stepSeconds)}; failures first
        </span>
      </header>
      <ol>
        {rows.map(({ container, code, count: total, counts }) => {
          const peak = Math.max(...counts);
          const bars = counts.flatMap((exited, index) =>
            exited ? [{ exited, index, text: `${count(exited, "exit")} from ${stepOf(index)}` }] : [],
          );
          return (
            <li key={`${container} ${code}`}>
              <span>
                <b class={code ? "bad" : "good"}>exit {code}</b> {container}
              </span>
              <span class="number">
                {number(total)}× {peak < total && <span class="quiet">(tallest bar {number(peak)})</span>}
              </span>
              <span
                class={`track ${code ? "bad" : "good"}`}
                role="img"
                aria-label={bars.map((bar) => bar.text).join("; ")}
              >
                {bars.map(({ exited, index, text }) => (
                  <i
                    key={index}
                    title={text}
                    style={{
                      left: percent(index, counts.length),
                      width: percent(0.8, counts.length),
                      height: percent(exited, peak),
                    }}
                  />
                ))}
              </span>
            </li>
          );
        })}
        <li aria-hidden="true">
          <span class="axis quiet">
            {ticksOf(from, from + span).map(([time, label]) => (
              <span key={time} style={{ left: percent(time - from, span) }}>
                {label}
              </span>
            ))}
          </span>
        </li>
      </ol>
      {matched > rows.length && <p class="quiet">Left out: {count(matched - rows.length, "more code")}.</p>}
      {completeFrom && (
        <p class="warn">Some exits before {dayAndHour(new Date(completeFrom))} were dropped for lack of room.</p>
      )}
      {!enabled && <p class="quiet">Without a history file, these are only the exits that this podstall has seen.</p>}
    </section>
  );
}
