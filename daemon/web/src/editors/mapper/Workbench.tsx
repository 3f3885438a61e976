import { useMutation } from "@tanstack/react-query";
import { useReactFlow, useStoreApi, type XYPosition } from "@xyflow/react";
import { Check, LayoutGrid, WandSparkles } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { useAccess } from "../../access";
import { call } from "../../api/client";
import type { Fit, Function as Declared } from "../../api/types";
import { useDraft } from "../../draft";
import { Badge, Button, Failure, IconButton } from "../../ui";
import { useChange } from "../changes";
import { freeName } from "../members";
import { folded } from "../paths";
import { Trail } from "../Trail";
import { type Board, BoardContext, isMapped, newCall, type Selection, titleOf } from "./board";
import { Canvas } from "./Canvas";
import { judge } from "./fit";
import { Inspector } from "./Inspector";
import { freeSpot, sizes } from "./layout";
import { type Offer, OfferDialog } from "./OfferDialog";
import { useReadings } from "./readings";
import { Sidebar } from "./Sidebar";
import { attributeAt, inputTrees, newField } from "./structure";
import { changesOf, draw, write } from "./translate";
import { connect, connections, feedProblem, newID, type Transform, withTransform } from "./wiring";
import { arranged, type Drawn, useWork, type Work } from "./work";

interface Props {
  drawn: Drawn;
  /** The fields have changed, and are being drawn anew. */
  stale: boolean;
  fits: Fit[];
  functions: Declared[];
  onDrill: (names: string[]) => void;
}

/** The mapper on one level of fields: its toolbar, its three parts, and what they can do. */
export function Workbench({ drawn, stale, fits, functions, onDrill }: Props) {
  const { parent, names, nesting, original } = drawn;
  const editable = useAccess().edit;
  const draft = useDraft();
  const flow = useReactFlow();
  const store = useStoreApi();
  const { work, change, reset } = useWork(drawn, functions);
  const edits = useChange();
  const apply = useMutation({
    mutationFn: async ({ work }: { key: string; work: Work }) =>
      edits.mutateAsync((await write(changesOf(original, work.wiring, work.targets))).edits),
    onSuccess: reset,
  });
  // What was applied stays on the screen until it is drawn anew.
  const { wiring, targets, outputX } = stale && apply.variables?.key === drawn.key ? apply.variables.work : work;
  const [selection, select] = useState<Selection>();
  const [offer, setOffer] = useState<Offer>();
  const update: Board["update"] = (next) => change((work) => ({ ...work, wiring: next(work.wiring) }));

  const inputs = useMemo(() => {
    const trees = inputTrees(names);
    for (const [, feed] of [original, wiring].flatMap(connections)) if ("path" in feed) attributeAt(trees, feed.path);
    return trees;
  }, [names, original, wiring]);
  const rules = { fits, functions, inputs, targets };
  const changes = useMemo(() => changesOf(original, wiring, targets), [original, wiring, targets]);
  const writable = changes.filter(({ target }) => !feedProblem(wiring, wiring.feeds[target.key]));

  // Until it is applied the work is only in this page, so the browser asks before leaving it.
  const unapplied = changes.length > 0;
  useEffect(() => {
    if (!unapplied) return;
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [unapplied]);

  const { readingOf, error } = useReadings(drawn, writable, !stale && !apply.isPending);

  const fillable = targets.filter((target) => target.attribute);
  const unmapped = fillable.filter((target) => !isMapped(wiring, target));
  const suggest = useMutation({
    mutationFn: async () => {
      const { suggestions } = await call("suggest", { draft, address: [...parent] });
      const found = unmapped.flatMap((target) => {
        const expression = suggestions.find(({ column }) => column === target.names.join("."))?.expression;
        return expression ? [{ ...target, expression }] : [];
      });
      const more = await draw(draft, found, names, functions);
      change(({ wiring, targets }) =>
        arranged(
          functions,
          {
            ...wiring,
            transforms: { ...wiring.transforms, ...more.transforms },
            feeds: { ...wiring.feeds, ...more.feeds },
          },
          targets,
        ),
      );
      return found.length;
    },
  });

  function add(transform: Transform, at?: XYPosition) {
    const id = newID();
    const { y, zoom } = flow.getViewport();
    update((wiring) =>
      withTransform(wiring, id, transform, at ?? freeSpot(functions, wiring, outputX, (24 - y) / zoom)),
    );
    select({ transform: id });
    return id;
  }

  function showNextUnmapped() {
    const at = unmapped.findIndex(({ key }) => selection && "target" in selection && key === selection.target);
    const next = unmapped[(at + 1) % unmapped.length];
    if (!next) return;
    select({ target: next.key });
    const viewport = flow.getViewport();
    const y = store.getState().height / 2 - (sizes.head + targets.indexOf(next) * sizes.row) * viewport.zoom;
    void flow.setViewport({ ...viewport, y: Math.min(y, 16) }, { duration: 200 });
  }

  const board: Board = {
    ...rules,
    parent,
    names,
    wiring,
    editable,
    selection,
    select,
    update,
    readingOf: (target) => {
      const reading = readingOf(target);
      return { ...reading, problem: feedProblem(wiring, wiring.feeds[target.key]) ?? reading.problem };
    },
    link: (feed, slot, beside) => {
      const verdict = judge(rules, wiring, feed, slot);
      if (verdict.fits) update((wiring) => connect(wiring, slot, feed));
      else setOffer({ ...verdict, feed, slot, beside });
    },
    addField:
      parent[0] === "model" && editable
        ? (feed) => {
            const transform = "transform" in feed ? wiring.transforms[feed.transform] : undefined;
            const word = "path" in feed ? feed.path.at(-1) : transform && titleOf(transform);
            const wanted = folded(word ?? "field").replace(/^(?=\d)|\W+/g, "_");
            const field = newField(parent, [
              freeName(
                wanted,
                targets.map((each) => ({ name: each.names[0] ?? "" })),
              ),
            ]);
            change((work) => ({
              ...work,
              targets: [...work.targets, field],
              wiring: connect(work.wiring, { target: field.key }, feed),
            }));
          }
        : undefined,
  };

  function convert({ feed, slot }: Offer, conversion: string) {
    const row =
      "target" in slot
        ? sizes.head + targets.findIndex(({ key }) => key === slot.target) * sizes.row
        : wiring.positions[slot.transform]?.y;
    const transform = add(newCall(conversion, feed), freeSpot(functions, wiring, outputX, row ?? 0));
    update((wiring) => connect(wiring, slot, { transform }));
    setOffer(undefined);
  }

  const failure = apply.error ?? suggest.error ?? (stale ? null : error);
  return (
    <BoardContext value={board}>
      <div className="mapper" inert={stale || apply.isPending}>
        <div className="mapper-bar">
          <Trail root={parent[1] ?? ""} names={nesting} onDrill={onDrill} />
          <Badge tone="good">{fillable.length - unmapped.length} mapped</Badge>
          <button type="button" title="Go to the next" disabled={!unmapped.length} onClick={showNextUnmapped}>
            <Badge tone={unmapped.length ? "warn" : undefined}>{unmapped.length} unmapped</Badge>
          </button>
          <span className="grow muted clip" role="status">
            {changes.length > 0 && `${changes.length} ${changes.length === 1 ? "change" : "changes"} to apply. `}
            {suggest.data === 0 &&
              unmapped.length > 0 &&
              "Nothing in the input has a name like those that are unmapped."}
          </span>
          <IconButton
            icon={LayoutGrid}
            label="Tidy up"
            onClick={() => change(() => arranged(functions, wiring, targets))}
          />
          {editable && (
            <>
              <Button
                icon={WandSparkles}
                disabled={!unmapped.length}
                busy={suggest.isPending}
                onClick={() => suggest.mutate()}
              >
                Suggest
              </Button>
              <Button disabled={!changes.length} onClick={reset}>
                Revert
              </Button>
              <Button
                look="primary"
                icon={Check}
                disabled={!changes.length || writable.length < changes.length}
                busy={apply.isPending}
                onClick={() => apply.mutate({ key: drawn.key, work })}
              >
                Apply
              </Button>
            </>
          )}
        </div>
        {failure && (
          <div className="pane-notices">
            <Failure error={failure} />
          </div>
        )}
        <div className="mapper-parts">
          {editable && <Sidebar onAdd={add} />}
          <Canvas outputX={outputX} onAdd={add} />
          <Inspector onOpen={(names) => onDrill([...nesting, ...names])} />
        </div>
        {offer && (
          <OfferDialog
            offer={offer}
            onConvert={(conversion) => convert(offer, conversion)}
            onClose={() => setOffer(undefined)}
          />
        )}
      </div>
    </BoardContext>
  );
}
