"""The parts of recall that know about proposals: rejections, look-alikes, and the routes and pages."""
