"use client";

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { RotateKey } from "./issue.tsx";
import { type Key, KeyForm } from "./key-form.tsx";

function EditKey({ apiKey, onSaved }: { apiKey: Key; onSaved: () => void }): ReactNode {
  const save = useSave(apiKey, ({ name, scopes, lanes, ratePerSecond }: Key) => ({
    name,
    scopes,
    lanes,
    ratePerSecond,
  }));
  return (
    <KeyForm
      stored={apiKey}
      onSubmit={(choice) =>
        save(choice, (merged, seen) => api.keys.update.mutate({ id: apiKey.id, ...merged, seen })).then(
          onSaved,
        )
      }
    />
  );
}

export function KeyActions({ apiKey }: { apiKey: Key }): ReactNode {
  const { id, name } = apiKey;
  const confirm = useConfirm();
  const [editing, setEditing] = useState(false);
  const revoke = useMutation(
    trpc.keys.revoke.mutationOptions({ onSuccess: () => toast.success("Key revoked") }),
  );

  async function askToRevoke(): Promise<void> {
    const confirmed = await confirm({
      title: `Revoke “${name}”?`,
      description: "Whatever uses this key is refused within a second. This cannot be undone.",
      action: "Revoke key",
      danger: true,
    });
    if (confirmed) revoke.mutate({ id, seen: apiKey });
  }

  return (
    <span className="inline-flex gap-1.5">
      <Dialog
        title={`Edit “${name}”`}
        open={editing}
        onOpenChange={setEditing}
        trigger={
          <Button size="sm" aria-label={`Edit ${name}`}>
            Edit
          </Button>
        }
      >
        <EditKey apiKey={apiKey} onSaved={() => setEditing(false)} />
      </Dialog>
      <Dialog
        title={`Rotate “${name}”`}
        description="You get a new key with the same access."
        trigger={
          <Button size="sm" aria-label={`Rotate ${name}`}>
            Rotate
          </Button>
        }
      >
        <RotateKey id={id} />
      </Dialog>
      <Button
        size="sm"
        aria-label={`Revoke ${name}`}
        loading={revoke.isPending}
        onClick={() => void askToRevoke()}
      >
        Revoke
      </Button>
    </span>
  );
}
