import { useMutation } from "@tanstack/react-query";
import { RefreshCw, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api, type Inputs, type Outputs, trpc } from "#app/_ui/api.ts";
import { Section } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Input } from "#app/_ui/inputs.tsx";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { ShownOnce } from "#app/_ui/shown-once.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { RoleChoice } from "./role-choice.tsx";

export type Invitee = Inputs["team"]["invitations"]["create"];
type Invitation = Outputs["team"]["invitations"]["list"]["data"][number];

export function InviteForm({ invitee }: { invitee: Invitee }): ReactNode {
  const form = useForm<Invitee>({ defaultValues: invitee });
  const [made, setMade] = useState<Outputs["team"]["invitations"]["create"]>();
  if (made) {
    return (
      <>
        <Notice tone={made.mailed ? "good" : "info"}>
          {made.mailed
            ? `This link was mailed to ${made.email}.`
            : `This link was not mailed. ${made.mailFailure} Pass it on to ${made.email} yourself.`}{" "}
          It works once, for 7 days, and is not shown again.
        </Notice>
        <ShownOnce label="Invitation link" code={made.link} />
      </>
    );
  }
  return (
    <Form form={form} onSubmit={async (values) => setMade(await api.team.invitations.create.mutate(values))}>
      <Field name="email" label="Email">
        <Input type="email" autoComplete="off" placeholder="name@example.com" {...form.register("email")} />
      </Field>
      <RoleChoice field={form.register("role")} />
      <DialogActions>
        <SubmitButton>Invite</SubmitButton>
      </DialogActions>
    </Form>
  );
}

function columnsWith(
  inviteAgain: (invitee: Invitee) => void,
  revoke: (invitation: Invitation) => void,
): Column<Invitation>[] {
  return [
    { header: "Email", className: "wrap-anywhere", cell: ({ email }) => email },
    { header: "Role", cell: ({ role }) => humanize(role) },
    { header: "Invited by", className: "text-muted", cell: ({ invitedBy }) => invitedBy },
    { header: "Expires", className: "text-muted", cell: ({ expiresAt }) => <RelativeTime at={expiresAt} /> },
    {
      header: "Actions",
      align: "actions",
      cell: (invitation) => (
        <Menu label={`Actions for ${invitation.email}`}>
          <MenuItem
            icon={RefreshCw}
            onSelect={() => inviteAgain({ email: invitation.email, role: invitation.role })}
          >
            Invite again
          </MenuItem>
          <MenuItem icon={Trash2} danger onSelect={() => revoke(invitation)}>
            Revoke
          </MenuItem>
        </Menu>
      ),
    },
  ];
}

export function Invitations({ inviteAgain }: { inviteAgain: (invitee: Invitee) => void }): ReactNode {
  const invitations = usePaged(trpc.team.invitations.list, {});
  const revoke = useMutation(
    trpc.team.invitations.revoke.mutationOptions({ onSuccess: () => toast.success("Invitation revoked") }),
  );
  const confirm = useConfirm();

  async function askToRevoke(invitation: Invitation): Promise<void> {
    const { email } = invitation;
    const confirmed = await confirm({
      title: `Revoke the invitation of ${email}?`,
      description: "Their link stops working. You can invite them again, with a new one.",
      action: "Revoke invitation",
      danger: true,
    });
    if (confirmed) revoke.mutate({ email, seen: invitation });
  }

  if (!invitations.rows?.length) return null;
  return (
    <Section title="Invited">
      <DataTable
        label="Invitations"
        query={invitations}
        rows={invitations.rows}
        rowKey={({ email }) => email}
        columns={columnsWith(inviteAgain, (invitation) => void askToRevoke(invitation))}
      />
    </Section>
  );
}
