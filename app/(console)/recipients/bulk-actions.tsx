"use client";

import { useMutation } from "@tanstack/react-query";
import { ChevronDown, MailX, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { type Inputs, type Outputs, refresh, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { formatNumber, plural } from "#app/_ui/format.ts";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { reportCount } from "#app/_ui/report-count.ts";
import type { Selection } from "#app/_ui/selection.ts";
import { useLists } from "../_audience/use-lists.ts";
import { whatDeletingDoes } from "../_audience/people.ts";

type Action = Inputs["recipients"]["act"]["action"];
export type RecipientFilter = Inputs["recipients"]["count"];

interface Props {
  selection: Selection;
  filter: RecipientFilter;
  total: number | undefined;
}

type Result = Outputs["recipients"]["act"];

const verbs: Record<Action["type"], string> = {
  addToList: "added to the list",
  unsubscribeFromList: "unsubscribed",
  leaveMarketing: "taken out of marketing",
  delete: "deleted",
};

function report({ type }: Action, { changed, skipped, finished }: Result): void {
  const { guest, left, unconfirmed, already } = skipped;
  const notes = [
    guest && `${plural(guest, "is a guest", "are guests")}, and a guest joins a list only by signing up.`,
    left && `${formatNumber(left)} had left this list.`,
    unconfirmed && `${plural(unconfirmed, "has", "have")} yet to confirm.`,
    already && `${plural(already, "was", "were")} ${type === "addToList" ? "on it" : "out"} already.`,
    !finished && "The rest follow in the background.",
  ];
  const title = changed === 0 ? "Nobody was" : plural(changed, "recipient was", "recipients were");
  reportCount(changed, `${title} ${verbs[type]}`, notes.filter(Boolean).join(" "));
}

export function BulkActions({ selection, filter, total }: Props): ReactNode {
  const confirm = useConfirm();
  const lists = useLists();
  const act = useMutation(
    trpc.recipients.act.mutationOptions({
      // The count that was shown may be why it was refused.
      onSettled: refresh,
      onSuccess(result, { action }) {
        report(action, result);
        selection.clear();
      },
    }),
  );
  const count = selection.all ? total : selection.keys.length;
  const who = count === undefined ? "everyone who matches" : plural(count, "recipient");

  async function ask(action: Action, title: string, description: string, verb: string): Promise<void> {
    if (await confirm({ title, description, action: verb, danger: action.type !== "addToList" })) {
      act.mutate(selection.all ? { action, filter, atMost: total } : { action, ids: selection.keys });
    }
  }

  const add = (list: string, name: string): Promise<void> =>
    ask(
      { type: "addToList", list },
      `Add ${who} to ${name}?`,
      "They are subscribed at once. Anyone who has left this list stays unsubscribed.",
      "Add to list",
    );
  const unsubscribe = (list: string): Promise<void> =>
    ask(
      { type: "unsubscribeFromList", list },
      `Unsubscribe ${who} from this list?`,
      "No import will bring them back to it. Their other lists stay as they are.",
      "Unsubscribe",
    );
  const leave = (): Promise<void> =>
    ask(
      { type: "leaveMarketing" },
      `Take ${who} out of all marketing?`,
      "They still get receipts and security messages. This can only be undone one person at a time.",
      "Leave marketing",
    );
  const remove = (): Promise<void> => ask({ type: "delete" }, `Delete ${who}?`, whatDeletingDoes, "Delete");

  const { list } = filter;
  const others = lists.filter(({ key }) => key !== list);
  return (
    <>
      {others.length > 0 && (
        <Menu
          trigger={
            <Button size="sm" disabled={act.isPending}>
              Add to list <ChevronDown />
            </Button>
          }
        >
          {others.map(({ key, name }) => (
            <MenuItem key={key} onSelect={() => void add(key, name)}>
              {name}
            </MenuItem>
          ))}
        </Menu>
      )}
      {list && (
        <Button size="sm" disabled={act.isPending} onClick={() => void unsubscribe(list)}>
          Unsubscribe
        </Button>
      )}
      <Button size="sm" icon={MailX} disabled={act.isPending} onClick={() => void leave()}>
        Leave marketing
      </Button>
      <Button size="sm" icon={Trash2} disabled={act.isPending} onClick={() => void remove()}>
        Delete
      </Button>
    </>
  );
}
