"""Each visible text of the page with its WCAG contrast ratio, the lowest last."""

TEXT_CONTRASTS = """() => {
    const ctx = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const paint = (color, opacity) => {
        Object.assign(ctx, { fillStyle: color, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...ctx.getImageData(0, 0, 1, 1).data].map((byte) =>
            byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const found = [];
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const { data, parentElement: element } = texts.currentNode;
        const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        if (!data.trim() || !shown || element.closest(":disabled")) continue;
        const styles = [];
        for (let at = element; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
        let opacity = 1;
        let behind = paint("white", 1);
        for (const style of styles) behind = paint(style.backgroundColor, opacity *= style.opacity);
        const ink = paint(styles.at(-1).color, opacity);
        found.push([data, Math.max(ink / behind, behind / ink)]);
    }
    return found.sort((a, b) => b[1] - a[1]);
}"""
