import type { ReactNode } from "react";
import { Notice } from "#app/_ui/notice.tsx";
import { host } from "#app/host.ts";
import { refusals } from "#server/workspace/team/vocabulary.ts";
import { EntryCard } from "../../_ui/entry-card.tsx";
import { SingleSignOn } from "../single-sign-on.tsx";
import { SignInForm } from "./sign-in-form.tsx";

const explanations = new Map<string, string>(Object.entries(refusals));

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<{ next?: string; error?: string }>;
}): Promise<ReactNode> {
  const { next, error } = await searchParams;
  const { hasOwner, singleSignOn } = await host().publicCaller.team.setupState();
  if (!hasOwner) {
    return (
      <EntryCard
        title="Belfry has no owner yet"
        description="Open the set-up link that Belfry printed in the terminal when it started. Restarting prints it again."
      />
    );
  }
  return (
    <EntryCard title="Sign in to Belfry" description="Every message, and what became of it.">
      {host().isDemo && (
        <Notice tone="info" className="mb-4">
          The demo needs no password. Open the link that it printed in the terminal, after “Open the demo”.
        </Notice>
      )}
      {error && (
        <Notice tone="bad" role="alert" className="mb-4">
          {explanations.get(error) ?? "Single sign-on did not work. Try again; Belfry's log has the details."}
        </Notice>
      )}
      {singleSignOn && <SingleSignOn next={next} />}
      <SignInForm next={next} />
    </EntryCard>
  );
}
