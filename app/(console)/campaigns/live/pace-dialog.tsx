import { useQuery } from "@tanstack/react-query";
import { Gauge } from "lucide-react";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { Form, SubmitButton } from "#app/_ui/form.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { type Campaign, isSeries } from "../campaign.tsx";
import { PaceFields } from "../editor/pace-fields.tsx";
import { useSaveCampaign } from "../editor/use-save-campaign.ts";
import { paceOf } from "../editor/values.ts";

function PaceForm({ campaign, close }: { campaign: Campaign; close: () => void }): ReactNode {
  const zone = useQuery(trpc.settings.get.queryOptions()).data?.timeZone ?? "UTC";
  const [pace, setPace] = useState(() => paceOf(campaign));
  const save = useSaveCampaign(campaign, paceOf);

  async function submit(): Promise<void> {
    await save(campaign.id, pace);
    close();
  }

  return (
    <Form onSubmit={submit}>
      <PaceFields zone={zone} values={pace} set={(change) => setPace({ ...pace, ...change })} />
      <DialogActions>
        <SubmitButton>Save pace</SubmitButton>
      </DialogActions>
    </Form>
  );
}

export function PaceDialog({ campaign }: { campaign: Campaign }): ReactNode {
  const [open, setOpen] = useState(false);
  if (!useCan("campaigns:write") || campaign.endedAt) return null;
  return (
    <Dialog
      size="lg"
      title="Change the pace"
      description={
        isSeries(campaign) ? "It applies from the next run." : "It applies at once, to whoever is left."
      }
      open={open}
      onOpenChange={setOpen}
      trigger={<Button icon={Gauge}>Change pace</Button>}
    >
      <PaceForm campaign={campaign} close={() => setOpen(false)} />
    </Dialog>
  );
}
