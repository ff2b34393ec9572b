"""SCAFFOLDING: this goes once gridproof.package no longer imports it."""

Source = class_name = None
