import { CircleQuestionMark } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button, type ButtonProps } from "#app/_ui/button.tsx";
import { useMasked } from "#app/_ui/viewer.ts";
import { profileHref } from "../_audience/people.ts";

export function WhyNotButton({
  recipientId,
  size,
}: { recipientId: string } & Pick<ButtonProps, "size">): ReactNode {
  if (useMasked()) return null;
  return (
    <Button asChild size={size} icon={CircleQuestionMark}>
      <Link href={`${profileHref(recipientId)}/why-not`} prefetch={false}>
        Why didn’t they get it?
      </Link>
    </Button>
  );
}
