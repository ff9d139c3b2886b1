"""The networks that check_models.py exports: torchvision's classifiers, a U-Net and a YOLO-style detector."""

import torch
import torchvision
from torch import nn


def unit(inputs, outputs, size=3, stride=1, activation=nn.SiLU):
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation())


class UNet(nn.Module):
    """Goes up by transposed convolution and by bilinear resizing, as the two usual variants do."""

    def __init__(self):
        super().__init__()

        def pair(inputs, outputs):
            return nn.Sequential(unit(inputs, outputs, activation=nn.ReLU), unit(outputs, outputs, activation=nn.ReLU))

        self.downs = nn.ModuleList([pair(3, 16), pair(16, 32), pair(32, 64), pair(64, 128)])
        self.ups = nn.ModuleList(
            [
                nn.ConvTranspose2d(128, 64, 2, stride=2),
                nn.Sequential(nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True), nn.Conv2d(64, 32, 1)),
                nn.Sequential(nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(32, 16, 1)),
            ]
        )
        self.merges = nn.ModuleList([pair(128, 64), pair(64, 32), pair(32, 16)])
        self.head = nn.Conv2d(16, 4, 1)

    def forward(self, x):
        skips = []
        for down in self.downs:
            x = down(nn.functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for up, merge, skip in zip(self.ups, self.merges, skips[-2::-1], strict=True):
            x = merge(torch.cat([skip, up(x)], 1))
        return self.head(x)


class SplitBlock(nn.Module):
    """Half of the channels go through a residual pair, and all parts are joined."""

    def __init__(self, inputs, outputs):
        super().__init__()
        half = outputs // 2
        self.enter = unit(inputs, outputs, 1)
        self.residual = nn.Sequential(unit(half, half), unit(half, half))
        self.leave = unit(3 * half, outputs, 1)

    def forward(self, x):
        kept, worked = self.enter(x).chunk(2, 1)
        return self.leave(torch.cat([kept, worked, worked + self.residual(worked)], 1))


class Detector(nn.Module):
    """A pooling pyramid, a top-down neck, and heads at two scales whose boxes are decoded in the graph."""

    ANCHORS = 3
    FIELDS = 4 + 1 + 6

    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(
            unit(3, 16, stride=2), unit(16, 32, stride=2), SplitBlock(32, 32), unit(32, 64, stride=2)
        )
        self.coarse = nn.Sequential(unit(64, 128, stride=2), SplitBlock(128, 128), unit(128, 64, 1))
        self.pyramid = unit(4 * 64, 128, 1, activation=nn.LeakyReLU)
        self.neck = SplitBlock(128 + 64, 64)
        self.heads = nn.ModuleList(nn.Conv2d(channels, self.ANCHORS * self.FIELDS, 1) for channels in (64, 128))
        self.register_buffer("anchors", torch.tensor([[1.0, 1.5], [2, 4], [4, 3]]).view(1, -1, 1, 1, 2))

    def decode(self, maps, stride):
        batch, _, height, width = maps.shape
        cells = maps.view(batch, self.ANCHORS, self.FIELDS, height, width).permute(0, 1, 3, 4, 2).sigmoid()
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        centres = (cells[..., :2] * 2 - 0.5 + torch.stack([columns, rows], 2).float()) * stride
        sizes = (cells[..., 2:4] * 2) ** 2 * self.anchors * stride
        return torch.cat([centres, sizes, cells[..., 4:]], 4).view(batch, -1, self.FIELDS)

    def forward(self, x):
        fine = self.fine(x)
        pooled = [self.coarse(fine)]
        for _ in range(3):
            pooled.append(nn.functional.max_pool2d(pooled[-1], 5, 1, 2))
        coarse = self.pyramid(torch.cat(pooled, 1))
        fine = self.neck(torch.cat([nn.functional.interpolate(coarse, scale_factor=2.0), fine], 1))
        found = torch.cat([self.decode(self.heads[0](fine), 8), self.decode(self.heads[1](coarse), 16)], 1)
        return found[..., :4], found[..., 4:]


CLASSIFIERS = [
    "vgg16",
    "convnext_tiny",
    "densenet121",
    "alexnet",
    "efficientnet_b0",
    "resnet50",
    "resnet18",
    "googlenet",
    "mobilenet_v2",
    "mobilenet_v3_large",
    "shufflenet_v2_x1_0",
]
NAMES = [*CLASSIFIERS, "unet", "detector"]


def build(name):
    """Returns the network, with random weights that keep every layer's activations alive, and its input's shape."""
    torch.manual_seed(0)
    if name not in ("unet", "detector"):
        options = {"aux_logits": False, "init_weights": False} if name == "googlenet" else {}
        network, shape = getattr(torchvision.models, name)(**options), (3, 224, 224)
    else:
        network, shape = {"unet": UNet, "detector": Detector}[name](), (3, 128, 160)
    with torch.no_grad():
        for module in network.modules():
            randomise(module)
        # One pass sets each batch norm's statistics to those of its real input.
        network.eval()
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
                module.train()
        network(torch.randn(2, *shape))
    return network.eval(), shape


def randomise(module):
    """Fresh networks have zero biases, unit scales and near-silent branches, all of which would hide mistakes."""
    if isinstance(module, (nn.Conv2d, nn.Linear)):
        nn.init.kaiming_uniform_(module.weight, nonlinearity="relu")
    if isinstance(module, (nn.BatchNorm2d, nn.LayerNorm)):
        module.weight.uniform_(0.5, 1.0)
    if getattr(module, "bias", None) is not None:
        module.bias.uniform_(-0.1, 0.3)
    if hasattr(module, "layer_scale"):
        module.layer_scale.uniform_(0.2, 0.5)
