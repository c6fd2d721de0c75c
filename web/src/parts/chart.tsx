import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { clock, dayAndHour, hour } from "../format";
import { systemIsDark } from "./theme";

const HEIGHT = 150;
const FONT = "11px Inter, system-ui, sans-serif";

interface Props {
  title: string;
  total: number;
  times: number[];
  values: number[];
  format: (value: number) => string;
  /** The steps that the scale may take. */
  steps: number[];
}

/** One quantity over time, under its present value, or the value at the pointer. */
export function Chart({ title, total, times, values, format, steps }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [pointed, setPointed] = useState(-1);
  const drawn = times.length > 1;

  useLayoutEffect(() => {
    const element = box.current;
    if (!drawn || !element) return;
    // A canvas cannot use CSS variables, so the style sheet lends it three of the box's colours.
    const color = (property: string) => () => getComputedStyle(element).getPropertyValue(property);
    const axis = { font: FONT, stroke: color("color"), ticks: { show: false } };
    const chart = new uPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        padding: [8, 12, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
        scales: { y: { range: (_, __, most) => [0, (most || 1) * 1.15] } },
        axes: [
          {
            ...axis,
            size: 24,
            space: 80,
            grid: { show: false },
            values: (_, ticks, __, ___, step) => ticks.map((tick) => (step < 60 ? clock : hour)(tick * 1000)),
          },
          {
            ...axis,
            size: 52,
            incrs: steps,
            grid: { stroke: color("border-top-color"), width: 1 },
            values: (_, ticks) => ticks.map(format),
          },
        ],
        series: [
          {},
          {
            stroke: color("caret-color"),
            fill: "#5b84ec22",
            width: 2,
            points: { show: false },
            paths: uPlot.paths.stepped?.({ align: 1 }),
          },
        ],
        hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx ?? -1)] },
      },
      [[], []],
      element,
    );
    plot.current = chart;
    const resizes = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizes.observe(element);
    const over = new AbortController();
    addEventListener("theme", () => chart.redraw(), { signal: over.signal });
    systemIsDark.addEventListener("change", () => chart.redraw(), { signal: over.signal });
    return () => {
      over.abort();
      resizes.disconnect();
      chart.destroy();
      plot.current = undefined;
    };
  }, [drawn, format, steps]);

  useLayoutEffect(() => plot.current?.setData([times, values]), [times, values]);

  const time = times[pointed];
  return (
    <figure class="panel chart">
      <figcaption>
        <h2>{title}</h2>
        {time && <span class="quiet">{dayAndHour(time * 1000)}</span>}
        <b>{format(values[pointed] ?? total)}</b>
      </figcaption>
      {drawn && <div ref={box} class="plot" role="img" aria-label={`${title} over time`} />}
    </figure>
  );
}
