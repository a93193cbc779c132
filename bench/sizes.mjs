// The size of each download, against its budget.
import { downloads } from "../scripts/lib/sizes.mjs";

const rows = downloads().map(({ name, kb, budget = Infinity }) => [
  name,
  { "gzip kB": Math.round(kb * 10) / 10, ...(budget < Infinity && { budget, within: kb <= budget }) },
]);
console.table(Object.fromEntries(rows));
