// What a list is sorted by. The address holds it as sort=COLUMN, or sort=-COLUMN to descend, and the server sorts.
import { amend, type Parameters } from "../route";
import "./sort.css";

/** The two ways to sort each kind of value, the likelier first. */
const WAYS = {
  text: { "": "A to Z", "-": "Z to A" },
  amount: { "-": "highest first", "": "lowest first" },
  length: { "-": "longest first", "": "shortest first" },
  time: { "-": "newest first", "": "oldest first" },
};

export interface Sorting {
  /** How the server sorts unless it is asked, such as "-cpu". */
  usual: string;
  /** In place of "sort", for a second list of one view. */
  parameter?: string;
  columns: Record<string, { label: string; kind: keyof typeof WAYS }>;
}

interface Props {
  sorting: Sorting;
  parameters: Parameters;
}

const choose = (sort: string, { usual, parameter = "sort" }: Sorting) =>
  amend({ [parameter]: sort === usual ? "" : sort });

/** Says the order in words, and offers the others. Every list has one, as a phone hides columns. */
export const SortChoice = ({ sorting, parameters }: Props) => (
  <select
    name={sorting.parameter ?? "sort"}
    aria-label="Sorted by"
    value={parameters[sorting.parameter ?? "sort"] || sorting.usual}
    onChange={(event) => choose(event.currentTarget.value, sorting)}
  >
    {Object.entries(sorting.columns).flatMap(([name, { label, kind }]) =>
      Object.entries(WAYS[kind]).map(([sign, words]) => (
        <option key={sign + name} value={sign + name}>
          {label}: {words}
        </option>
      )),
    )}
  </select>
);

/** The head of a table's column. A second press turns the order round. */
export function SortHeader({ name, sorting, parameters, class: style }: Props & { name: string; class?: string }) {
  const { label, kind } = sorting.columns[name] ?? { label: name, kind: "text" };
  const sort = parameters[sorting.parameter ?? "sort"] || sorting.usual;
  const next = Object.keys(WAYS[kind]).map((sign) => sign + name);
  const way = sort === name ? "ascending" : sort === `-${name}` ? "descending" : undefined;
  return (
    <th scope="col" class={style} aria-sort={way}>
      <button type="button" class="sorter" onClick={() => choose(next.find((each) => each !== sort) ?? "", sorting)}>
        {label}
      </button>
    </th>
  );
}
