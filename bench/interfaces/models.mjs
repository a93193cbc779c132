// The sources that the interfaces are timed on.

const RESNET = `
class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs))
        self.skip = nn.Conv2d(inputs, outputs, 1, stride, bias=False)

    def forward(self, x):
        return F.relu(self.body(x) + self.skip(x))

model = nn.Sequential(
    nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1),
    Block(64, 64, 1), Block(64, 64, 1), Block(64, 128, 2), Block(128, 128, 1),
    Block(128, 256, 2), Block(256, 256, 1), Block(256, 512, 2), Block(512, 512, 1),
    nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000))
`;

/** @param {number} layers */
const chain = (layers) =>
  `nn.Sequential(\n${"    nn.Conv2d(8, 8, 3, padding=1),\n    nn.ReLU(),\n".repeat(layers / 2)})`;

const READING = ["explain", "run", "translate", "compare"];
const DRAWING = ["drawSvg", "animate"];

/** Each model with its input's shape, and the functions to time on it. */
export const MODELS = [
  {
    name: "one line, 7x7",
    source: "nn.Conv2d(1, 1, 3, stride=2, padding=1)",
    shape: [1, 1, 7, 7],
    calls: [...READING, ...DRAWING],
  },
  { name: "residual network, 224x224", source: RESNET, shape: [1, 3, 224, 224], calls: [...READING, ...DRAWING] },
  { name: "200 layers, 32x32", source: chain(200), shape: [1, 8, 32, 32], calls: READING },
  { name: "2,000 layers, 32x32", source: chain(2000), shape: [1, 8, 32, 32], calls: READING },
];
