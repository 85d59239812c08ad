"use client";

import { useQuery } from "@tanstack/react-query";
import { Download, Pencil, Trash2 } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, failureOf, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Card, Facts, Section } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { textOf } from "#app/_ui/format.ts";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useCan, useMasked } from "#app/_ui/viewer.ts";
import { languageName } from "../../templates/languages.ts";
import { DeliveriesTable, useDeliveries } from "../../deliveries/deliveries-table.tsx";
import { displayName, type Profile, profileHref, whatDeletingDoes } from "../../_audience/people.ts";
import { RecipientForm } from "../recipient-form.tsx";
import { WhyNotButton } from "../why-not-button.tsx";
import { ConsentHistoryCard } from "./_consent/consent-history-card.tsx";
import { PreferencesCard } from "./_consent/preferences-card.tsx";
import { SuppressionsCard } from "./_consent/suppressions-card.tsx";
import { DevicesCard } from "./devices-card.tsx";
import { ListsCard } from "./lists-card.tsx";

function Actions({ recipient }: { recipient: Profile }): ReactNode {
  const canWrite = useCan("recipients:write");
  const confirm = useConfirm();
  const router = useRouter();
  const [editing, setEditing] = useState(false);
  if (useMasked()) return null;

  async function remove(): Promise<void> {
    const confirmed = await confirm({
      title: `Delete ${displayName(recipient)}?`,
      description: whatDeletingDoes,
      action: "Delete recipient",
      danger: true,
    });
    if (!confirmed) return;
    await api.recipients.delete.mutate({ id: recipient.id, seen: recipient });
    toast.success("Recipient deleted");
    router.replace("/recipients");
  }

  return (
    <>
      <WhyNotButton recipientId={recipient.id} />
      {canWrite && (
        <Dialog
          title="Edit recipient"
          trigger={<Button icon={Pencil}>Edit</Button>}
          open={editing}
          onOpenChange={setEditing}
        >
          <RecipientForm recipient={recipient} onSaved={() => setEditing(false)} />
        </Dialog>
      )}
      <Menu>
        <MenuItem icon={Download} href={`/api/v1${profileHref(recipient.id)}/export`} download>
          Export their data
        </MenuItem>
        {canWrite && (
          <MenuItem
            icon={Trash2}
            danger
            onSelect={() => void remove().catch((error: unknown) => toast.error(failureOf(error).message))}
          >
            Delete recipient
          </MenuItem>
        )}
      </Menu>
    </>
  );
}

function Messages({ recipient }: { recipient: string }): ReactNode {
  const deliveries = useDeliveries({ recipient });
  return (
    <Section title="Messages">
      <DeliveriesTable deliveries={deliveries} />
    </Section>
  );
}

function ProfilePage({ recipient }: { recipient: Profile }): ReactNode {
  const { id, email, phone, locale, timeZone, guest } = recipient;
  const masked = useMasked();
  const attributes = Object.entries(recipient.attributes)
    .toSorted(([one], [other]) => one.localeCompare(other))
    .map(([key, value]) => [key, textOf(value)]);
  return (
    <Page
      title={displayName(recipient)}
      back={{ href: "/recipients", label: "Recipients" }}
      badge={guest && <Badge>Guest</Badge>}
      description={guest && "Known only as the address of a send. A guest joins no audience."}
      actions={<Actions recipient={recipient} />}
    >
      <div className="grid items-start gap-6 lg:grid-cols-[2fr_3fr]">
        <div className="flex min-w-0 flex-col gap-6">
          <Card title="Details">
            <Facts
              items={{
                Id: <CopyId value={id} />,
                Email: email ? <CopyId value={email} /> : "None",
                Phone: phone ? <CopyId value={phone} /> : "None",
                Language: locale && languageName(locale),
                "Time zone": timeZone,
                Added: <RelativeTime at={recipient.createdAt} />,
                Changed: <RelativeTime at={recipient.updatedAt} />,
              }}
            />
          </Card>
          <Card title="Attributes">
            {attributes.length > 0 ? (
              <Facts items={Object.fromEntries(attributes) as Record<string, string>} />
            ) : (
              <p className="text-muted">
                {masked ? "Hidden from viewers." : "None yet. Templates and segments can use them."}
              </p>
            )}
          </Card>
          <ListsCard recipient={recipient} />
          <DevicesCard recipient={recipient} />
        </div>
        <div className="flex min-w-0 flex-col gap-6">
          <SuppressionsCard recipientId={id} />
          <PreferencesCard recipientId={id} />
          <ConsentHistoryCard recipientId={id} />
        </div>
      </div>
      <Messages recipient={id} />
    </Page>
  );
}

export default function RecipientPage(): ReactNode {
  const id = decodeURIComponent(useParams<{ id: string }>().id);
  const query = useQuery(trpc.recipients.get.queryOptions({ id }));
  return (
    <Loaded page query={query}>
      {(recipient) => <ProfilePage recipient={recipient} />}
    </Loaded>
  );
}
