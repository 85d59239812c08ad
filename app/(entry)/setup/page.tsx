import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { host } from "#app/host.ts";
import { EntryCard } from "../../_ui/entry-card.tsx";
import { SetupForm } from "./setup-form.tsx";

export default async function SetupPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: string }>;
}): Promise<ReactNode> {
  const { token } = await searchParams;
  const { hasOwner } = await host().publicCaller.team.setupState();
  if (hasOwner || !token) redirect("/sign-in");
  return (
    <EntryCard title="Welcome to Belfry" description="Create the owner's account. This link works only once.">
      <SetupForm token={token} />
    </EntryCard>
  );
}
