import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { Facts } from "#app/_ui/card.tsx";
import { formatTime } from "#app/_ui/format.ts";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import { variantNames } from "#server/sending/campaigns/plan/vocabulary.ts";
import {
  describePace,
  describeSchedule,
  describeTest,
  describeWindow,
} from "#server/sending/campaigns/plan/wording.ts";
import { useTemplateName } from "../templates/use-template-name.ts";
import type { Campaign } from "./campaign.tsx";
import { useAudiences } from "../_audience/use-audiences.ts";
import { type Part, partsOf } from "#server/audience/segments/parts.ts";

/** Padded to the 24 px that a target needs, without moving the text. */
const inSentence = "link -my-0.5 inline-block py-0.5 underline";

function Parts({ parts }: { parts: Part[] }): ReactNode {
  const { describe } = useAudiences();
  return parts.map(describe).map(({ id, name, href }, index) => (
    <Fragment key={id}>
      {index > 0 && ", "}
      <Link href={href} prefetch={false} className={inSentence}>
        {name}
      </Link>
    </Fragment>
  ));
}

function Templates({ campaign: { template, abTest, content } }: { campaign: Campaign }): ReactNode {
  const nameOf = useTemplateName();
  return [template, ...(abTest?.against ?? [])].map((key, index) => (
    <div key={key}>
      {abTest && `${variantNames[index]}: `}
      <Link href={`/templates/${key}`} prefetch={false} className={inSentence}>
        {nameOf(key)}
      </Link>
      {content && <span className="text-muted"> version {content.variants[index]?.version}</span>}
    </div>
  ));
}

/** The campaign's plan, in words. */
export function Summary({ campaign }: { campaign: Campaign }): ReactNode {
  const { include, exclude } = partsOf(campaign.audience);
  const { didNotOpen, holdOutPercent, startedAt, endedAt } = campaign;
  const channels = campaign.content?.channels ?? campaign.channels;
  return (
    <Facts
      items={{
        To: <Parts parts={include} />,
        Except: exclude.length > 0 && <Parts parts={exclude} />,
        Only: didNotOpen && (
          <Link href={`/campaigns/${didNotOpen}`} className={inSentence}>
            Those who did not open the original
          </Link>
        ),
        "Held out": holdOutPercent && `${holdOutPercent}%, who get nothing`,
        Template: <Templates campaign={campaign} />,
        Channels: channels?.map((channel) => channelNames[channel]).join(", "),
        "A/B test": campaign.abTest && describeTest(campaign.abTest),
        When: describeSchedule(campaign.schedule),
        Window: describeWindow(campaign.window),
        Pace: describePace(campaign),
        Started: startedAt && formatTime(startedAt),
        Ended: endedAt && formatTime(endedAt),
      }}
    />
  );
}
