"use client";

import { Plus, Users } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "#app/_ui/button.tsx";
import { Code } from "#app/_ui/copy.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { ImportButton } from "../imports/import-button.tsx";
import { profileHref } from "../_audience/people.ts";
import { RecipientForm } from "./recipient-form.tsx";
import { RecipientsTable } from "./recipients-table.tsx";

export default function RecipientsPage(): ReactNode {
  const canWrite = useCan("recipients:write");
  const router = useRouter();
  return (
    <Page
      title="Recipients"
      description="Everyone Belfry can reach, from your application, imports and sign-up forms."
      actions={
        <>
          {canWrite && (
            <Dialog title="Add a recipient" trigger={<Button icon={Plus}>Add recipient</Button>}>
              <RecipientForm onSaved={(id) => router.push(profileHref(id))} />
            </Dialog>
          )}
          <ImportButton primary />
        </>
      }
    >
      <RecipientsTable
        empty={
          <EmptyState icon={Users} title="No recipients yet" action={<ImportButton />}>
            Import a spreadsheet, or let your application call <Code>PUT /api/v1/recipients/ID</Code>.
          </EmptyState>
        }
      />
    </Page>
  );
}
