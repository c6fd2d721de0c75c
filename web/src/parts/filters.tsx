// Search and filters. Their values live in the address.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Facet } from "../api";
import { number } from "../format";
import { focusMain } from "../keys";
import { amend, type Parameters } from "../route";
import { Empty } from "./answer";

const FILTERS = ["q", "namespace", "cause", "owner", "kind", "name"];
const TYPING_MS = 150;

export const isFiltered = (parameters: Parameters) => FILTERS.some((key) => parameters[key]);

/** Escape empties the box and the filter. Enter keeps both, and goes on to the list. */
export function Search({ parameters, hint }: { parameters: Parameters; hint: string }) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (input.current && timer.current === undefined) input.current.value = parameters.q ?? "";
  }, [parameters]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  const apply = () => {
    clearTimeout(timer.current);
    timer.current = undefined;
    amend({ q: input.current?.value });
  };
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(apply, TYPING_MS);
  };
  const pressed = (event: KeyboardEvent) => {
    if (event.isComposing || !input.current || !["Escape", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") input.current.value = "";
    apply();
    focusMain();
  };
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      placeholder={hint}
      spellcheck={false}
      onInput={typed}
      onKeyDown={pressed}
    />
  );
}

export function Choice({ name, parameters, facets = [] }: { name: string; parameters: Parameters; facets?: Facet[] }) {
  const chosen = parameters[name] ?? "";
  const options = facets.toSorted((a, b) => a.value.localeCompare(b.value));
  if (chosen && !options.some((each) => each.value === chosen)) options.push({ value: chosen, count: 0 });
  if (!options.length) return null;
  return (
    <select
      name={name}
      aria-label={name}
      class={chosen && "chosen"}
      value={chosen}
      onChange={(event) => amend({ [name]: event.currentTarget.value })}
    >
      <option value="">All {name}s</option>
      {options.map((each) => (
        <option key={each.value} value={each.value}>
          {each.value} ({number(each.count)})
        </option>
      ))}
    </select>
  );
}

/** A filter that a link has set, and that can only be taken off. */
export const Chip = ({ label, clears }: { label?: string; clears: string[] }) =>
  label ? (
    <button type="button" class="chosen" title="Remove this filter" onClick={() => clear(clears)}>
      {label} ×
    </button>
  ) : null;

export const WorkloadChip = ({ parameters: { kind = "", name } }: { parameters: Parameters }) => (
  <Chip label={name && `${kind.toLowerCase()}/${name}`} clears={["kind", "name"]} />
);

const clear = (keys: string[]) => amend(Object.fromEntries(keys.map((key) => [key, ""])));

export const NoMatch = () => (
  <Empty title="Nothing matches these filters">
    <button type="button" onClick={() => clear(FILTERS)}>
      Clear the filters
    </button>
  </Empty>
);
