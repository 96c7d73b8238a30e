"""Whether the links work: lists shown and clicked, the lift, traffic and rejections."""
