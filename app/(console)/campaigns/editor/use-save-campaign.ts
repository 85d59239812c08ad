import { api } from "#app/_ui/api.ts";
import { humanize } from "#app/_ui/format.ts";
import { useSave } from "#app/_ui/use-save.tsx";
import {
  choiceNames,
  describeChoice,
  isChoice,
  nounOf,
  withSpeed,
} from "#server/sending/campaigns/plan/wording.ts";
import { useTemplateName } from "../../templates/use-template-name.ts";
import type { Campaign } from "../campaign.tsx";
import { type Pace, toChange } from "./values.ts";

/** Saves the fields that `heldOf` picks, together with a colleague's changes. Both people's exceptions are kept. */
export function useSaveCampaign<Held extends Pace>(
  campaign: Campaign | undefined,
  heldOf: (campaign: Campaign) => Held,
  { follows = false } = {},
): (id: number, values: Held) => Promise<Campaign> {
  const templateName = useTemplateName();
  const save = useSave(campaign, (stored: Campaign) => withSpeed(heldOf(stored)), {
    follows,
    whole: choiceNames,
    sets: ["audience.include", "audience.exclude"],
    label: (field) => (isChoice(field) ? humanize(nounOf(field)) : undefined),
    describe: (field, value) => (isChoice(field) ? describeChoice(field, value, templateName) : undefined),
  });
  return (id, values) =>
    save(withSpeed(values), ({ speed, ...others }, seen) =>
      api.campaigns.update.mutate({ ...toChange({ ...others, ...speed }), id, seen }),
    );
}
