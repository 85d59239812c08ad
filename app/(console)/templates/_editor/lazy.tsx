// The two editing libraries are large, and most visits need only one of them.
import dynamic from "next/dynamic";
import { Skeleton } from "#app/_ui/states.tsx";

export const CodeField = dynamic(() => import("./code-field.tsx"), {
  ssr: false,
  loading: () => <Skeleton awaited className="h-20" />,
});
