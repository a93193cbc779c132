import init, { type Explanation, StridelabError, explain, translate } from "stridelab";
import "stridelab/element";
import { Conv, GifEncoder, type Tensor } from "stridelab/kernels";

await init({ relaxedSimd: false });
const one: Tensor = { data: new Float32Array(1), shape: [1, 1, 1, 1] };
export const result: Tensor = new Conv(one, { padding: "same-upper" }).run(one);
export const gif: Uint8Array = new GifEncoder({ width: 1, height: 1 }).finish();
export const answer: Explanation = explain("nn.MaxPool2d(2)", [[1, 1, null, null]]);
export const span: [number, number] | undefined = new StridelabError("invalid", "").span;
// @ts-expect-error: not a framework
translate("nn.MaxPool2d(2)", "caffe");
// @ts-expect-error: a misspelt option
new Conv(one, { stride: [2, 2] });
