import type { ReactNode } from "react";
import { host } from "#app/host.ts";
import { DeadLink, ifSpent } from "../dead-link.tsx";
import { EntryCard } from "../../_ui/entry-card.tsx";
import { ResetForm } from "./reset-form.tsx";

export default async function ResetPasswordPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: string }>;
}): Promise<ReactNode> {
  const { token = "" } = await searchParams;
  const holder = await host().publicCaller.team.passwordReset.read({ token }).catch(ifSpent);
  if (!holder) return <DeadLink advice="You can ask for another when you sign in." />;
  return (
    <EntryCard title="Choose a new password" description="It also signs you out everywhere else.">
      <ResetForm token={token} email={holder.email} />
    </EntryCard>
  );
}
