use crate::*;

pub const STAGES: &str = "
class Unit(nn.Module):
    '''Two convolutions round a skip.'''
    growth = 2

    def __init__(self, width: int, step: int = 1):
        super().__init__()
        wide = width * self.growth if step > 1 else width
        self.body = nn.Sequential(nn.Conv2d(width, wide, 3, step, 1), nn.ReLU(inplace=True))
        self.skip = None if wide == width else nn.Conv2d(width, wide, 1, step)

    def forward(self, x):
        y = self.body(x)
        if self.skip is not None:
            x = self.skip(x)
        return y + x

class Stages(nn.Module):
    def __init__(self, steps=(1, 2)):
        super().__init__()
        self.units = nn.ModuleList()
        for step in steps:
            self.units.append(Unit(4, step))
        self.head = nn.Linear(8, 3)
        for module in self.modules():
            if isinstance(module, nn.Conv2d) and module.bias is not None:
                nn.init.zeros_(module.bias)

    def forward(self, x):
        for unit in self.units:
            x = unit(x)
        return self.head(x.mean((2, 3)))
";

#[test]
fn a_class_is_read_with_its_blocks_and_their_labels() {
    let labels: Vec<String> = program(STAGES, "1x4x8x8").layers.into_iter().filter_map(|layer| layer.label).collect();
    assert_eq!(labels.join(" "), "units.0.body.0 units.0.body.1 units.1.body.0 units.1.body.1 units.1.skip head");
    assert_eq!(shape(STAGES, "5x4x8x8"), "5x3");
    assert_eq!(shape(&format!("{STAGES}Stages(\n  (head): Linear(in_features=8)\n)"), "5x4x8x8"), "5x3");
    invalid(&format!("{STAGES}Stages([2, 2])"), "1x4x8x8", "this is `units.1.body.0`", "width");
}

#[test]
fn the_layers_before_an_error_remain() {
    let (program, error) = stridelab_model::read_partly(&format!("{STAGES}Stages([1])"), &shapes("1x4x8x8"));
    assert!(error.unwrap().message().contains("in_features=4"));
    assert_eq!(program.layers.len(), 4);
}

#[test]
fn a_class_that_needs_arguments_asks_for_them() {
    let unit = STAGES.split("class Stages").next().unwrap();
    unsupported(unit, "1x4x8x8", "`model = Unit(width=...)`", "class Unit");
    assert_eq!(shape(&format!("{unit}def small():\n    return Unit(4, 2)"), "1x4x8x8"), "1x8x4x4");
}

#[test]
fn methods_are_read_without_their_class() {
    let source = "def __init__(self):\n    super().__init__()\n    self.pool = nn.MaxPool1d(2)\n\
                  def forward(self, x):\n    return self.pool(self.pool(x))";
    assert_eq!(shape(source, "1x1x8"), "1x1x2");
}

#[test]
fn a_layer_that_is_called_twice_shares_its_weights() {
    assert_eq!(operands("conv = nn.Conv1d(1, 1, 1)\nconv(conv(x))", "1x1x3"), "x conv.weight conv.bias");
}

#[test]
fn weights_and_settings_can_be_assigned() {
    let source = "x = torch.arange(4.).view(1, 1, 4)\nconv = nn.Conv1d(1, 1, 2, bias=False)\n\
                  conv.weight.data = torch.tensor([[[1., 10.]]])\nconv.stride = (2,)";
    assert_eq!(run(source, []), "1x1x2: 10 32");
}

#[test]
fn a_class_can_be_derived_from_a_layer() {
    let class = "class Causal(nn.Conv1d):\n  def forward(self, x):\n    x = F.pad(x, (self.kernel_size[0] - 1, 0))\n";
    for last in ["super().forward(x)", "F.conv1d(x, self.weight, self.bias, self.stride)"] {
        let source = format!("{class}    return {last}\nCausal(1, 1, 2, bias=False)");
        assert_eq!(run(&source, [counting("1x1x3"), floats("1x1x2", &[1])]), "1x1x3: 1 3 5");
    }
}

#[test]
fn loose_layers_connect_only_as_lines_of_a_list() {
    assert_eq!(layers("  nn.Conv2d(1, 2, 3),\n  nn.ReLU(),\n  nn.MaxPool2d(2)", "1x1x8x8"), "Conv2d ReLU MaxPool2d");
    for source in [
        "nn.ReLU(),\nnn.Tanh())",
        "('a', nn.ReLU()),\n('b', nn.Tanh())\n]))",
        "layers.append(nn.ReLU())\nlayers += [nn.Tanh()]",
    ] {
        assert_eq!(layers(source, "3"), "ReLU Tanh", "{source}");
    }
    unsupported("nn.ReLU(),\nblock,", "3", "define `block`", "block");
    unsupported("nn.ModuleList([nn.ReLU(), nn.Tanh()])", "3", "does not say how they connect", "nn.Tanh");
    unsupported("self.a = nn.ReLU()\nself.b = nn.Tanh()", "3", "does not say how they connect", "nn.Tanh");
    assert_eq!(layers("m = nn.ReLU()\nm = nn.Tanh()", "3"), "Tanh");
    assert!(has_note("a = nn.ReLU()\nb = nn.Tanh()\na(x)", "3", "unused-model"));
}

#[test]
fn a_summary_call_gives_the_inputs_shape() {
    assert_eq!(shape("from torchsummary import summary\nsummary(nn.Conv2d(3, 2, 3), (3, 8, 8))", ""), "?x2x6x6");
}

#[test]
fn a_printed_sequential_is_read_as_it_stands() {
    let source = "Sequential(
  (stem): Sequential(
    (0): Conv2d(1, 2, kernel_size=(3, 3), stride=(1, 1), padding=same, padding_mode=reflect)
    (1): ReLU(inplace)
  )
  (pool): AvgPool2d(kernel_size=2, stride=2, padding=0)
)";
    assert_eq!(shape(source, "1x1x8x8"), "1x2x4x4");
    assert_eq!(operands(source, ""), "input stem.0.weight stem.0.bias");
    assert!(!has_note(source, "1x1x8x8", "hidden-option") && has_note(source, "1x1x9x9", "hidden-option"));
    assert_eq!(layers("(0): ReLU()\n(1): Tanh()", "3"), "ReLU Tanh");
    unsupported("Net(\n  (a): ReLU()\n  (b): Tanh()\n)", "3", "paste its class", "Net");
}

#[test]
fn a_flax_module_is_read() {
    let source = "
import flax.linen as nn
class Small(nn.Module):
    width: int = 4
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.Conv(self.width, (3, 3))(x))
        return nn.avg_pool(x, (2, 2), (2, 2)).reshape((x.shape[0], -1))
model = Small(width=2)
x = jnp.ones((1, 8, 8, 3))
variables = model.init(jax.random.key(0), x)
y = model.apply(variables, jnp.ones((5, 8, 8, 3)))";
    assert_eq!(shape(source.rsplit_once('\n').unwrap().0, ""), "1x32");
    assert_eq!((shape(source, ""), layers(source, "")), ("5x32".into(), "Conv relu avg_pool reshape".into()));
}

#[test]
fn a_trial_run_in_init_finds_a_size_and_leaves_no_layers() {
    let source = "
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(1, 1, 2, bias=False)
        self.head = nn.Linear(self.conv(torch.rand(1, 1, 3)).numel(), 1, bias=False)
    def forward(self, x):
        return self.head(self.conv(x).view(x.size(0), -1))";
    assert_eq!(layers(source, "1x1x3"), "Conv1d view Linear");
    assert_eq!(run(source, [counting("2x1x3"), floats("1x1x2", &[1]), counting("1x2")]), "2x1: 13 31");
    invalid(source, "1x1x4", "use `in_features=3`", "self.conv(");
}

#[test]
fn the_lines_for_a_loss_do_not_displace_the_output() {
    let source = "y = nn.Linear(3, 2)(x)\ntarget = torch.randn(2).view(1, -1)\nnn.MSELoss()(y, target).backward()";
    assert_eq!(shape(source, "5x3"), "5x2");
}
