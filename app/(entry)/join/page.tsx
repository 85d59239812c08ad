import type { ReactNode } from "react";
import { host } from "#app/host.ts";
import { DeadLink, ifSpent } from "../dead-link.tsx";
import { EntryCard } from "../../_ui/entry-card.tsx";
import { SingleSignOn } from "../single-sign-on.tsx";
import { JoinForm } from "./join-form.tsx";

export default async function JoinPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: string }>;
}): Promise<ReactNode> {
  const { token = "" } = await searchParams;
  const { team } = host().publicCaller;
  const invitation = await team.invitations.read({ token }).catch(ifSpent);
  if (!invitation) return <DeadLink advice="Ask an owner for a new invitation." />;
  const { singleSignOn } = await team.setupState();
  return (
    <EntryCard
      title="Join the team"
      description={`You are invited to Belfry, with the ${invitation.role} role.`}
    >
      {singleSignOn && <SingleSignOn />}
      <JoinForm token={token} email={invitation.email} />
    </EntryCard>
  );
}
