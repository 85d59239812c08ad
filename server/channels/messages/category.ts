export const categoryKinds = ["required", "ordinary", "marketing"] as const;
export type CategoryKind = (typeof categoryKinds)[number];

export interface Category {
  key: string;
  name: string;
  kind: CategoryKind;
  optIn: boolean;
}
