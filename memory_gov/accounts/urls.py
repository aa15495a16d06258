"""The parts of allauth that the product uses. Its sign-up, and its pages for several addresses, are left out."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from memory_gov.accounts import views
from memory_gov.accounts.views import calling_the_provider, recorded

to_account = RedirectView.as_view(pattern_name="account")
activate = recorded(totp.activate_totp, "member.second_factor_added")
deactivate = recorded(totp.deactivate_totp, "member.second_factor_removed")
new_codes = recorded(codes.generate_recovery_codes, "member.recovery_codes_made")

accounts = [
    path("", views.account, name="account"),
    path("login/", views.sign_in, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path("reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("password/change/", account.password_change, name="account_change_password"),
    path("password/set/", to_account, name="account_set_password"),
    path("password/reset/", views.forgot_password, name="account_reset_password"),
    path("password/reset/done/", account.password_reset_done, name="account_reset_password_done"),
    path(
        "password/reset/key/done/",
        RedirectView.as_view(pattern_name="account_login"),
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        account.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("2fa/", to_account, name="mfa_index"),
    path("2fa/authenticate/", mfa.authenticate, name="mfa_authenticate"),
    path("2fa/reauthenticate/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("2fa/totp/activate/", activate, name="mfa_activate_totp"),
    path("2fa/totp/deactivate/", deactivate, name="mfa_deactivate_totp"),
    path("2fa/codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("2fa/codes/new/", new_codes, name="mfa_generate_recovery_codes"),
    path("2fa/codes/download/", codes.download_recovery_codes, name="mfa_download_recovery_codes"),
    path("oidc/<slug:provider_id>/login/", calling_the_provider(oidc.login), name="openid_connect_login"),
    path(
        "oidc/<slug:provider_id>/login/callback/", calling_the_provider(oidc.callback), name="openid_connect_callback"
    ),
]

urlpatterns = [path("accounts/", include(accounts)), path("", include("memory_gov.monitoring.urls"))]
