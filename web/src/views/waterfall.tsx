// One Pod's steps on a time axis, over the steps of a usual start.
import type { TimelineStep } from "../api";
import { duration, percent, roundStep } from "../format";
import "./waterfall.css";

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const endOf = ({ start, took }: Pick<TimelineStep, "start" | "took">) => (start ?? 0) + (took ?? 0);

/** A stall of hours would squeeze every other step to nothing, so its bar may run off the axis. */
function lengthOfAxis(steps: TimelineStep[]): number {
  const usual = sum(steps.map((step) => step.usual ?? 0));
  const finished = Math.max(usual, ...steps.map((step) => (step.state === "done" ? endOf(step) : (step.start ?? 0))));
  return Math.max(1, usual, Math.min(Math.max(...steps.map(endOf)), Math.max(20, 2 * finished)));
}

export function Waterfall({ steps, stalled }: { steps: TimelineStep[]; stalled: boolean }) {
  const needed = lengthOfAxis(steps);
  const tick = roundStep(needed, 5);
  const ticks = Array.from({ length: Math.ceil(needed / tick) }, (_, index) => index * tick);
  const axis = tick * ticks.length;
  const last = Math.max(...steps.map(endOf));
  const hasUsual = steps.some((step) => step.usual !== null);
  const span = (start: number, length: number) => ({
    left: percent(start, axis),
    width: percent(Math.min(length, axis - start), axis),
  });
  return (
    <>
      <table class="waterfall" style={{ "--tick": percent(tick, axis) }}>
        <thead>
          <tr>
            <th>Step</th>
            <th class="axis" aria-label="Time since creation">
              {ticks.map((each) => (
                <span key={each} style={{ left: percent(each, axis) }}>
                  {duration(each)}
                </span>
              ))}
            </th>
            <th class="number">Took</th>
            {hasUsual && <th class="number">Usual</th>}
          </tr>
        </thead>
        <tbody>
          {steps.map(({ name, nested, state, start, took, usual, detail }, index) => {
            const tone = state === "current" ? (stalled ? "bad" : "warn") : "";
            const cut = endOf({ start, took }) > axis;
            return (
              <tr key={name} class={state}>
                <th scope="row" class={nested ? "nested" : ""}>
                  {name}
                  {detail && <small>{detail}</small>}
                </th>
                <td class="track">
                  {start !== null && took !== null && (
                    <i class={`bar ${tone} ${cut ? "cut" : ""}`} style={span(start, took)} />
                  )}
                  {usual !== null && (
                    <i
                      class="bar usual"
                      style={span(sum(steps.slice(0, index).map((step) => step.usual ?? 0)), usual)}
                    />
                  )}
                </td>
                <td class={`number ${tone}`}>{took !== null && duration(took)}</td>
                {hasUsual && <td class="number quiet">{usual !== null && duration(usual)}</td>}
              </tr>
            );
          })}
        </tbody>
      </table>
      <p class="legend">
        {last > axis && <span>A bar that ends in an arrow is longer than the axis.</span>}
        {hasUsual ? (
          <>
            <span>
              <i class="swatch" /> This Pod
            </span>
            <span>
              <i class="swatch usual" /> A usual start of this workload
            </span>
          </>
        ) : (
          "Usual times appear once other Pods of this workload have become Ready."
        )}
      </p>
    </>
  );
}
