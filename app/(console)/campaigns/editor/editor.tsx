import { ArrowRight, Check } from "lucide-react";
import { useRouter } from "next/navigation";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { api, queryClient, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { cn } from "#app/_ui/cn.ts";
import { Form, SubmitButton } from "#app/_ui/form.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { ShownWhole } from "#app/_ui/shown-whole.tsx";
import { useUnsavedGuard } from "#app/_ui/use-unsaved-guard.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { CampaignMenu } from "../actions.tsx";
import { backToCampaigns, type Campaign, CampaignBadge } from "../campaign.tsx";
import { AudienceStep } from "./audience-step.tsx";
import { ContentStep } from "./content-step.tsx";
import { ReviewStep } from "./review-step.tsx";
import { ScheduleStep } from "./schedule-step.tsx";
import { StepActions } from "./step-layout.tsx";
import { useSaveCampaign } from "./use-save-campaign.ts";
import { blankValues, toChange, type Values, valuesOf } from "./values.ts";

const steps = ["audience", "content", "schedule", "review"] as const;
type Step = (typeof steps)[number];

const formId = "campaign";
const stepFields = { audience: AudienceStep, content: ContentStep, schedule: ScheduleStep };

function Steps({ current, last, go }: { current: Step; last: number; go: (step: Step) => void }): ReactNode {
  return (
    <nav aria-label="Steps">
      <ol className="grid grid-cols-4 gap-2">
        {steps.map((step, index) => (
          <li key={step}>
            <button
              type="button"
              aria-current={step === current ? "step" : undefined}
              disabled={index > last}
              onClick={() => go(step)}
              className={cn(
                "flex w-full items-center gap-1.5 border-t-3 pt-2 font-medium text-muted enabled:hover:text-ink aria-[current]:text-ink",
                index <= steps.indexOf(current) && "border-accent",
              )}
            >
              <span aria-hidden className="flex w-4 justify-center tabular-nums max-sm:hidden">
                {index < steps.indexOf(current) ? <Check className="text-accent" /> : index + 1}
              </span>
              {humanize(step)}
            </button>
          </li>
        ))}
      </ol>
    </nav>
  );
}

/** What the server would refuse anyway, in the editor's own words. */
function checkStep(step: Step, { name, audience, template }: Values): void {
  if (step === "audience" && !name.trim()) throw new Error("Give the campaign a name.");
  if (step === "audience" && audience.include.length === 0)
    throw new Error("Choose a list or a segment to send to.");
  if (step === "content" && !template) throw new Error("Choose a template.");
}

interface EditorProps {
  campaign?: Campaign;
  /** Told whether there are changes to lose. */
  onEditing?: (editing: boolean) => void;
}

/** A new campaign becomes a draft once it has an audience and content. From then on, each move saves it. */
export function Editor({ campaign, onEditing }: EditorProps): ReactNode {
  const router = useRouter();
  const canChange = useCan("campaigns:write");
  const [asked, setStep] = useQueryState(
    "step",
    parseAsStringLiteral(steps).withDefault("audience").withOptions({ history: "push", scroll: true }),
  );
  const [edited, setEdited] = useState<Values>();
  const [list] = useQueryState("list");
  const fresh = list ? { ...blankValues, audience: { include: [{ list }], exclude: [] } } : blankValues;
  const values = edited ?? (campaign ? valuesOf(campaign) : fresh);
  const last = campaign ? steps.length - 1 : values.audience.include.length > 0 ? 1 : 0;
  const step = steps.indexOf(asked) > last ? "audience" : asked;
  const [previous, next] = [steps[steps.indexOf(step) - 1], steps[steps.indexOf(step) + 1]];
  /** Where the form's submission should lead. Left unset, it stays on this step. */
  const destination = useRef<Step>(undefined);
  const editing = edited !== undefined;
  const save = useSaveCampaign(campaign, valuesOf, { follows: !editing });
  useUnsavedGuard(editing);
  useEffect(() => onEditing?.(editing), [editing, onEditing]);

  async function submit(): Promise<void> {
    const to = destination.current;
    destination.current = undefined;
    if (!campaign && to === "audience") return void setStep(to);
    checkStep(step, values);
    if (!campaign && step === "audience") return void setStep("content");
    if (!campaign) {
      const { name, template, audience } = values;
      const created = await api.campaigns.create.mutate({ ...toChange(values), name, template, audience });
      queryClient.setQueryData(trpc.campaigns.get.queryKey({ id: String(created.id) }), created);
      return router.replace(`/campaigns/${created.id}?step=${to ?? step}`);
    }
    if (edited) {
      const saved = await save(campaign.id, edited);
      queryClient.setQueryData(trpc.campaigns.get.queryKey({ id: String(campaign.id) }), saved);
      setEdited(undefined);
    }
    return void (to ? setStep(to) : toast.success("Draft saved"));
  }

  function go(to: Step): void {
    const form = document.getElementById(formId);
    if (!(form instanceof HTMLFormElement)) return void setStep(to);
    destination.current = to;
    form.requestSubmit();
  }

  const back = previous && <Button onClick={() => go(previous)}>Back</Button>;
  const Fields = step === "review" ? undefined : stepFields[step];
  return (
    <Page
      title={campaign?.name ?? "New campaign"}
      back={backToCampaigns}
      badge={campaign && <CampaignBadge campaign={campaign} />}
      actions={campaign && <CampaignMenu campaign={campaign} />}
    >
      {campaign && campaign.state !== "draft" && (
        <Notice
          tone="warn"
          role="alert"
          title={`Someone else has ${campaign.state === "cancelled" ? "cancelled" : "started"} this campaign`}
          action={
            <Button size="sm" onClick={() => setEdited(undefined)}>
              Drop my changes
            </Button>
          }
        >
          Your changes are still here, but they are not part of it.
        </Notice>
      )}
      <Steps current={step} last={last} go={go} />
      <ShownWhole of={step}>
        {Fields && next ? (
          <Form key={step} id={formId} onSubmit={submit} className="grow">
            <fieldset disabled={!canChange} className="min-w-0">
              <Fields values={values} set={(change) => setEdited({ ...values, ...change })} />
            </fieldset>
            <StepActions>
              {back}
              {canChange && (campaign ?? step === "content") && (
                <SubmitButton hotkey variant="secondary" onClick={() => (destination.current = undefined)}>
                  Save draft
                </SubmitButton>
              )}
              <SubmitButton onClick={() => (destination.current = next)}>
                <span>
                  Continue <span className="max-sm:sr-only">to {next}</span>
                </span>
                <ArrowRight />
              </SubmitButton>
            </StepActions>
          </Form>
        ) : (
          campaign && <ReviewStep campaign={campaign} back={back} />
        )}
      </ShownWhole>
    </Page>
  );
}
