import { useMutation } from "@tanstack/react-query";
import { Link2, ShieldOff, UserCog, UserMinus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api, type Outputs, trpc } from "#app/_ui/api.ts";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { Form, SubmitButton } from "#app/_ui/form.tsx";
import { plural } from "#app/_ui/format.ts";
import { Checkbox } from "#app/_ui/inputs.tsx";
import { Menu, MenuItem, MenuSeparator } from "#app/_ui/menu.tsx";
import { ShownOnce } from "#app/_ui/shown-once.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import { RoleChoice } from "./role-choice.tsx";

export type Member = Outputs["team"]["members"]["list"]["data"][number];

interface ChangeProps {
  member: Member;
  removing: boolean;
  onDone: () => void;
}

function ChangeForm({ member, removing, onDone }: ChangeProps): ReactNode {
  const { email, name, keys } = member;
  const isSelf = useViewer().email === email;
  const form = useForm({ defaultValues: { role: member.role, keepKeys: false } });
  const save = useSave(member, ({ role }: { role: string }) => ({ role }));

  async function submit({ role, keepKeys }: { role: string; keepKeys: boolean }): Promise<void> {
    if (removing) await api.team.members.remove.mutate({ email, keepKeys, seen: member });
    else
      await save({ role }, (merged, seen) =>
        api.team.members.changeRole.mutate({ email, ...merged, keepKeys, seen }),
      );
    // The whole console was drawn for the old role.
    if (isSelf) location.reload();
    toast.success(removing ? `${name} was removed` : "Role changed");
    onDone();
  }

  const otherwise = removing ? "they are revoked" : "they lose whatever the new role cannot do";
  return (
    <Form form={form} onSubmit={submit}>
      {!removing && <RoleChoice field={form.register("role")} />}
      {keys > 0 && (
        <div className="rounded-lg border bg-subtle p-3">
          <Checkbox
            label={`Keep the ${plural(keys, "API key")} that ${name} made working`}
            hint={`Otherwise ${otherwise}, which stops any application that depends on them.`}
            {...form.register("keepKeys")}
          />
        </div>
      )}
      <DialogActions>
        <SubmitButton variant={removing ? "danger" : "primary"}>
          {removing ? "Remove" : "Change role"}
        </SubmitButton>
      </DialogActions>
    </Form>
  );
}

export function MemberActions({ member }: { member: Member }): ReactNode {
  const { email, name } = member;
  const confirm = useConfirm();
  const [change, setChange] = useState<"role" | "removal">();
  const resetLink = useMutation(trpc.team.members.createResetLink.mutationOptions());
  const clear = useMutation(
    trpc.team.members.clearTwoFactor.mutationOptions({
      onSuccess: () => toast.success("Two-factor sign-in is off"),
    }),
  );

  async function askToClear(): Promise<void> {
    const confirmed = await confirm({
      title: `Turn off two-factor sign-in for ${name}?`,
      description: "Their password alone will then let them in. Be sure that it is really they who asked.",
      action: "Turn off",
      danger: true,
    });
    if (confirmed) clear.mutate({ email });
  }

  const removing = change === "removal";
  return (
    <>
      <Menu label={`Actions for ${name}`}>
        <MenuItem icon={UserCog} onSelect={() => setChange("role")}>
          Change role
        </MenuItem>
        <MenuItem icon={Link2} onSelect={() => resetLink.mutate({ email })}>
          Make a password reset link
        </MenuItem>
        {member.twoFactor && (
          <MenuItem icon={ShieldOff} onSelect={() => void askToClear()}>
            Turn off two-factor sign-in
          </MenuItem>
        )}
        <MenuSeparator />
        <MenuItem icon={UserMinus} danger onSelect={() => setChange("removal")}>
          Remove from the team
        </MenuItem>
      </Menu>
      <Dialog
        title={removing ? `Remove ${name}?` : `Change the role of ${name}`}
        description={
          removing
            ? "They are signed out at once, and need a new invitation to return."
            : "It applies at once."
        }
        open={change !== undefined}
        onOpenChange={() => setChange(undefined)}
      >
        <ChangeForm member={member} removing={removing} onDone={() => setChange(undefined)} />
      </Dialog>
      <Dialog
        title="Password reset link"
        description={`Pass it on to ${name}, and to nobody else. It works once, for a day.`}
        open={resetLink.isSuccess}
        onOpenChange={resetLink.reset}
      >
        <ShownOnce label="Reset link" code={resetLink.data?.link ?? ""} />
      </Dialog>
    </>
  );
}
