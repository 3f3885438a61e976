// What has been done: replays and revisions.
import { useState } from "react";
import { useAccess } from "../access";
import { ApiError } from "../api/client";
import { useAction, useCall } from "../api/queries";
import type { Replay, Revision } from "../api/types";
import { Deployed, Rebuilds } from "../deploy/Deploy";
import { CancelReplay, ReplayCounts, ReplayState } from "../deploy/ReplayProgress";
import { moment, plural } from "../format";
import { useStatus } from "../status";
import { Badge, Button, Checkbox, Dialog, Failure, Notice } from "../ui";
import { Rows, Section, When } from "./Section";

function limitsOf({ request, outputs }: Replay) {
  const { ids, errored, allVersions, after, before } = request ?? {};
  const names = Object.keys(outputs);
  const limits = [
    ids && plural(ids.values.length, "ID"),
    errored && "errored",
    allVersions && "all versions",
    after && `after ${moment(after)}`,
    before && `before ${moment(before)}`,
    `to ${names.length === 1 ? names[0] : plural(names.length, "output")}`,
  ];
  return limits.filter(Boolean).join(", ");
}

export function Replays() {
  const { data, error } = useCall("listReplays", { pageSize: 10 }, { every: 2000 });
  return (
    <Section half title="Replays" error={error}>
      {data && (
        <Rows
          headings={["Source", "Started", "State", "Versions", ""]}
          empty="Nothing has been replayed. Start from a source's tile in the graph."
        >
          {data.replays.map((replay) => (
            <tr key={replay.id}>
              <th>
                {replay.request?.source} <span className="muted">{limitsOf(replay)}</span>
                {replay.error && <p className="bad reason">{replay.error}</p>}
              </th>
              <td title={`By ${replay.startedBy}`}>
                <When at={replay.startedAt} />
              </td>
              <td>
                <ReplayState replay={replay} />
              </td>
              <td>
                <ReplayCounts replays={[replay]} />
              </td>
              <td className="actions">
                <CancelReplay replay={replay} />
              </td>
            </tr>
          ))}
        </Rows>
      )}
    </Section>
  );
}

export function Revisions({ running }: { running: bigint }) {
  const [pageToken, setPageToken] = useState("");
  const { data, error } = useCall("listRevisions", { pageSize: 10, pageToken }, { keep: true });
  const { edit } = useAccess();
  const [chosen, setChosen] = useState<Revision>();
  const tools = (
    <>
      {pageToken && <Button onClick={() => setPageToken("")}>Newest</Button>}
      {data?.nextPageToken && <Button onClick={() => setPageToken(data.nextPageToken)}>Older</Button>}
    </>
  );
  return (
    <Section half title="Revisions" error={error} tools={tools}>
      {data && (
        <Rows headings={["Revision", "Deployed", "By", "Changed files", ""]} empty="There are no more revisions.">
          {data.revisions.map((revision) => (
            <tr key={revision.number}>
              <th>{revision.number}</th>
              <td>
                <When at={revision.deployedAt} />
              </td>
              <td>{revision.deployedBy}</td>
              <td className="mono">{revision.changedFiles.join(", ")}</td>
              <td className="actions">
                {revision.number === running ? (
                  <Badge tone="good">Running</Badge>
                ) : (
                  edit && <Button onClick={() => setChosen(revision)}>Roll back</Button>
                )}
              </td>
            </tr>
          ))}
        </Rows>
      )}
      {chosen && <Rollback revision={chosen} onClose={() => setChosen(undefined)} />}
    </Section>
  );
}

function Rollback({ revision, onClose }: { revision: Revision; onClose: () => void }) {
  const [replay, setReplay] = useState(true);
  const [rebuild, setRebuild] = useState<string[]>([]);
  const filesChanged = useStatus(({ status }) => status?.filesChanged);
  const rollback = useAction("rollback");
  if (rollback.data) return <Deployed result={rollback.data} onClose={onClose} />;
  return (
    <Dialog
      title={`Roll back to revision ${revision.number}?`}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            look="primary"
            busy={rollback.isPending}
            onClick={() => rollback.mutate({ revision: String(revision.number), replay, rebuild })}
          >
            Roll back
          </Button>
        </>
      }
    >
      <p>
        This writes the files of {revision.deployedAt && moment(revision.deployedAt)} back to the config folder, and
        deploys them.
      </p>
      {filesChanged && (
        <Notice tone="warn">
          The files have changes that are in no revision. Deploy or copy them first, to keep them.
        </Notice>
      )}
      <Checkbox
        label="Replay the stored records, to bring the tables up to date"
        checked={replay}
        onChange={setReplay}
      />
      <Failure error={rollback.error} />
      <Rebuilds
        refusals={rollback.error instanceof ApiError ? rollback.error.diagnostics : []}
        chosen={rebuild}
        onChange={setRebuild}
      />
    </Dialog>
  );
}
