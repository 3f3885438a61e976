import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { stream } from "../api/client";
import {
  type DraftJson,
  type OutputPlan,
  OutputPlan_Change as Change,
  type PlanExample,
  type Progress,
} from "../api/types";
import { count, plural } from "../format";
import { Badge, Button, Diagnostics, Failure, Notice, Spinner } from "../ui";

const sampleSize = 10_000;

/** Plans a draft on the files that have a hash. Without one, it waits. */
export function usePlan(draft: DraftJson, base?: string) {
  const [sample, setSample] = useState(0);
  const [progress, setProgress] = useState<Progress>();
  const { data, error, refetch } = useQuery({
    queryKey: ["plan", draft, base, sample],
    enabled: base !== undefined,
    staleTime: "static",
    gcTime: 0,
    queryFn: async ({ signal }) => {
      for await (const message of stream("plan", { draft, sample: String(sample) }, signal)) {
        if (!message.progress) return message;
        setProgress(message.progress);
      }
      throw new Error("The plan was cut short.");
    },
  });
  return { result: data, error, refetch, progress, sample, setSample };
}

export function Plan({ result, error, refetch, progress, sample, setSample }: ReturnType<typeof usePlan>) {
  const outputs = Object.entries(result?.outputs ?? {});
  const unaffected = outputs.filter(([, { change }]) => change === Change.UNAFFECTED).map(([name]) => name);
  return (
    <section className="stack" aria-label="Plan">
      <h3 className="caption">What a replay would change in the tables</h3>
      <Failure error={error} retry={refetch} />
      {!result && !error && (
        <div className="row muted" role="status">
          <Spinner />
          <span className="grow">
            Mapping the stored records both ways…{" "}
            {progress && progress.total > 0 && `${count(progress.done)} of ${count(progress.total)}`}
          </span>
          {progress && !sample && <Button onClick={() => setSample(sampleSize)}>Use a sample</Button>}
        </div>
      )}
      {result?.sampled && (
        <Notice action={<Button onClick={() => setSample(0)}>Plan all</Button>}>
          These counts and sums are those of a sample.
        </Notice>
      )}
      <Diagnostics list={[...(result?.refusals ?? []), ...(result?.warnings ?? [])]} />
      {result?.missingPaths.map(({ path, columns }) => (
        <Notice key={path} tone="warn">
          No stored record has <code>{path}</code>, which feeds {columns.join(", ")}.
        </Notice>
      ))}
      {result && result.replayDue.length > 0 && (
        <Notice>
          Rows from an older mapping are still in {result.replayDue.join(", ")}. A replay changes those too.
        </Notice>
      )}
      {outputs.map(([name, plan]) => plan.change !== Change.UNAFFECTED && <Table key={name} name={name} plan={plan} />)}
      {result && unaffected.length === outputs.length && <p className="muted">No table changes.</p>}
      {unaffected.length > 0 && unaffected.length < outputs.length && (
        <p className="muted">
          Not affected: {unaffected.length > 8 ? plural(unaffected.length, "output") : unaffected.join(", ")}.
        </p>
      )}
    </section>
  );
}

const recordsIn = (examples: PlanExample[]) => examples.map(({ source, id }) => `${source} ${id}`).join(", ");

function Table({ name, plan }: { name: string; plan: OutputPlan }) {
  const counts = [
    [plan.rowsAdded, "row", "added", "good"],
    [plan.rowsChanged, "row", "changed", "info"],
    [plan.rowsRemoved, "row", "removed", "warn"],
    [plan.fixedErrors, "error", "fixed", "good"],
    [plan.newErrors, "new error", "", "bad"],
  ] as const;
  const same = counts.every(([n]) => !n);
  const columns = same ? [] : plan.columnOrder.map((name) => ({ name, ...plan.columns[name]! }));
  const notes = [
    plan.change === Change.ADDED && "The table is new, and is filled from the stored records.",
    plan.change === Change.REMOVED && "The table stays as it is, and is no longer written.",
    ...(plan.change === Change.CHANGED ? plan.schemaChanges : []).map(({ column, before, after }) =>
      !before
        ? `New column ${column}: ${after}.`
        : after
          ? `Column ${column} changes from ${before} to ${after}.`
          : `Column ${column} stays in the table, and gets nulls.`,
    ),
    plan.rowsLeftByErrors > 0 &&
      `This counts ${plural(plan.rowsLeftByErrors, "earlier row")} that errored versions have left in the table.`,
    plan.addedExamples.length > 0 && `Rows are added for records such as ${recordsIn(plan.addedExamples)}.`,
    plan.removedExamples.length > 0 && `Rows are removed for records such as ${recordsIn(plan.removedExamples)}.`,
  ].filter((note) => note !== false);
  return (
    <div className="card plan" role="group" aria-label={`Plan for ${name}`}>
      <header className="row">
        <strong>{name}</strong>
        <span className="muted grow">
          {plan.change !== Change.REMOVED && `${count(plan.rowsBefore)} → ${plural(plan.rowsAfter, "row")}`}
        </span>
        {counts.map(
          ([n, noun, verb, tone]) =>
            n > 0 && <Badge key={noun + verb} tone={tone}>{`${plural(n, noun)} ${verb}`}</Badge>,
        )}
        {plan.change === Change.CHANGED && same && <Badge>No row changes</Badge>}
      </header>
      {columns.length > 0 && (
        <table className="table">
          <thead>
            <tr>
              <th>Column</th>
              <th className="number">Changed</th>
              <th className="number">Sum before</th>
              <th className="number">Sum after</th>
              <th className="number">Difference</th>
              <th>For example</th>
            </tr>
          </thead>
          <tbody>
            {columns.map(({ name, changed, sumBefore, sumAfter, difference, examples }) => (
              <tr key={name}>
                <th className="mono">{name}</th>
                <td className="number">{count(changed)}</td>
                <td className="number">{sumBefore}</td>
                <td className="number">{sumAfter}</td>
                <td className="number">
                  {sumBefore === sumAfter ? <span className="muted">{difference}</span> : <strong>{difference}</strong>}
                </td>
                <td className="mono">
                  {examples.slice(0, 3).map(({ id, before, after }, i) => (
                    <div key={i}>
                      <span className="muted">{id}:</span> {before} → {after}
                    </div>
                  ))}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {notes.length + plan.errorExamples.length > 0 && (
        <footer>
          {notes.map((note) => (
            <p key={note} className="muted">
              {note}
            </p>
          ))}
          {plan.errorExamples.map(({ source, id, error }, i) => (
            <p key={i} className="bad">
              {source} {id}: {error}
            </p>
          ))}
        </footer>
      )}
    </div>
  );
}
