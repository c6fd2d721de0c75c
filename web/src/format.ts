// Numbers, lengths and times as the reader sees them.
import type { Time } from "./api";

export const epoch = (time: Time) => Date.parse(time) / 1000;
export const between = (from: Time, to: Time) => Math.max(0, epoch(to) - epoch(from));

const UNITS = [
  ["d", 86400, "h", 3600],
  ["h", 3600, "m", 60],
  ["m", 60, "s", 1],
] as const;

/** In its two largest units, and without seconds from ten minutes on: 45s, 3m12s, 25m, 2d4h. */
export function duration(seconds: number): string {
  if (!Number.isFinite(seconds)) return "";
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))}s`;
  const whole = seconds < 600 ? Math.round(seconds) : seconds - (seconds % 60);
  for (const [unit, size, minorUnit, minorSize] of UNITS) {
    if (whole < size) continue;
    const minor = Math.floor((whole % size) / minorSize);
    return `${Math.floor(whole / size)}${unit}${minor ? `${minor}${minorUnit}` : ""}`;
  }
  return `${whole}s`;
}

export const number = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 2 });
export const count = (value: number, noun: string) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const cpu = (millis: number) => (millis && millis < 1000 ? `${number(millis)}m` : number(millis / 1000));

export function memory(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${number(bytes / 1024 ** power)}${["", "Ki", "Mi", "Gi", "Ti"][power]}`;
}

const format = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat("en", { hourCycle: "h23", ...options });
const HOUR = { hour: "2-digit", minute: "2-digit" } as const;
const DAY = { month: "short", day: "numeric" } as const;

// All in the reader's time zone.
export const hour = format(HOUR).format;
export const day = format(DAY).format;
export const dayAndHour = format({ ...DAY, ...HOUR }).format;
export const clock = format({ ...HOUR, second: "2-digit" }).format;
export const moment = format({ year: "numeric", ...DAY, ...HOUR, second: "2-digit", timeZoneName: "short" }).format;

export const percent = (part: number, whole: number) => `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;

const ROUND_LENGTHS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/** A round length that cuts `seconds` into at most `parts`. */
export const roundStep = (seconds: number, parts: number) =>
  ROUND_LENGTHS.find((step) => step * parts >= seconds) ?? 86400 * Math.ceil(seconds / parts / 86400);

/** Round times of the reader's clock, each with its label. */
export function ticksOf(from: number, to: number): [number, string][] {
  const step = roundStep(to - from, 6);
  const zone = new Date(to * 1000).getTimezoneOffset() * 60;
  const ticks: [number, string][] = [];
  // A label is centred on its tick, so it needs room at both ends.
  for (let time = Math.ceil((from + step / 3 - zone) / step) * step + zone; time < to - step / 3; time += step) {
    ticks.push([time, ((time - zone) % 86400 ? hour : day)(time * 1000)]);
  }
  return ticks;
}
